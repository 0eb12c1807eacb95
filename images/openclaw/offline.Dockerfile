# Node would otherwise compile thousands of modules for every fixture. It keeps its cache by user.
ARG BASE
FROM ${BASE}
ENV NODE_COMPILE_CACHE=/opt/harness/compiled
# Only a prompt loads all that a run needs. With no model to answer, it fails, which is as good.
RUN install -d -o lab $NODE_COMPILE_CACHE \
    && echo '{"plugins": {"enabled": false}, "models": {"providers": {"lab": {"baseUrl": "http://127.0.0.1:9/v1", "apiKey": "dummy", "api": "openai-completions", "models": [{"id": "mock", "name": "mock"}]}}}}' >/tmp/config.json \
    && { setpriv --reuid=lab --regid=lab --clear-groups env -C /sandbox/work HOME=/tmp/home \
        /opt/harness/node_modules/.bin/openclaw agent exec --config=/tmp/config.json --model=lab/mock --timeout=5 go || true; } \
    && find /tmp /sandbox/work -mindepth 1 -delete
