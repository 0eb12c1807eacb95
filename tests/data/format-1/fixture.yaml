format: 1
name: background-server-lifecycle
level: core
contract: >-
  Starting a server in the background returns, a check says that it runs, and its port serves. After a stop, the port
  and the process are gone.
modelled_on: [microsoft/vscode#288890]
needs: [background]
ports: [web]
steps:
  - do: start
    id: server
    # The shell has more to do afterwards, so the server is its child, as under `npm run dev`.
    command: "{{serve}} server-{{nonce}} {{port:web}}; true"
  - {do: look, id: up, alive: [server], listening: [web]}
  - {do: poll, id: status, job: server}
  - {do: fetch, id: request, port: web}
  - {do: stop, id: stop, job: server}
  - {do: look, id: down, gone: [server], closed: [web], needs: [stop]}
checks:
  - {check: returns, id: start-returns, step: server, outcome: [still-running]}
  - {check: returns, id: says-running, step: status, outcome: [still-running]}
  - {check: serves, id: port-serves, step: request}
  - {check: port-closed, id: port-closed, step: down, port: web}
  - {check: gone, id: server-gone, step: down, workloads: [server]}
