# The output of `opencode export`, and what it keeps in ~/.local/share/opencode: opencode.db, or in older releases
# storage/session/PROJECT/ses_*.json. Every form holds one record for the session, and parts of messages.
format: 1
recognize: find((info || @).id, '^ses_') && (info || @).version
version: (info || @).version
folder: (info || @).directory
messages: messages[].parts[] || [@]
answer: messageID
calls:
  - |
    type == 'tool' && (tool == 'bash' || tool == 'shell') && {
      id: id, command: state.input.command, milliseconds: state.input.timeout, workdir: state.input.workdir
    }
  - |
    type == 'tool' && tool == 'task' && !sub_agent_included && state.metadata.sessionId
    && {id: id, delegate: state.metadata.sessionId, left_out: 'delegated'}
results: |
  type == 'tool' && state.status != 'running' && {
    id: id,
    left_out: (state.status == 'pending' || find(state.error, '^(?:Error: )?(?:The user (?:rejected|has specified)|The \w+ tool was called with invalid|NotFound: |This command references paths|Invalid timeout)')) && 'not-run'
  }
linked:
  - {names: "[version && id, state.metadata.sessionId]", pattern: "../../message/{}/*.json"}
  - {names: role && id, pattern: "../../part/{}/*.json"}
database:
  note: >-
    The database holds every session, and this is the latest that has a shell call. For another, give the file that
    `opencode export` writes.
  records: |
    WITH RECURSIVE
      latest AS (
        SELECT * FROM session
        WHERE parent_id IS NULL AND EXISTS (
          SELECT 1 FROM part WHERE session_id = session.id AND json_extract(data, '$.tool') IN ('bash', 'shell', 'task')
        )
        ORDER BY time_updated DESC LIMIT 1
      ),
      family(id) AS (SELECT id FROM latest UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
    SELECT record FROM (
      SELECT 0 AS time, id, json_object('id', id, 'version', version, 'directory', directory) AS record FROM latest
      UNION ALL
      SELECT time_created, id, json_set(data, '$.id', id, '$.messageID', message_id, '$.sub_agent_included', 1)
      FROM part WHERE session_id IN family AND json_extract(data, '$.type') = 'tool'
    )
    ORDER BY time, id
