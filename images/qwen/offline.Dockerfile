# Node would otherwise compile the program for every fixture. It keeps its cache by user and by V8's flags.
ARG BASE
FROM ${BASE}
ENV NODE_COMPILE_CACHE=/opt/harness/compiled
# Only a prompt loads all that a run needs. With no model to answer, it fails, which is as good.
RUN install -d -o lab $NODE_COMPILE_CACHE \
    && { setpriv --reuid=lab --regid=lab --clear-groups env -C /sandbox/work HOME=/tmp/home \
        OPENAI_API_KEY=dummy OPENAI_MODEL=mock OPENAI_BASE_URL=http://127.0.0.1:9/v1 \
        QWEN_CODE_NO_RELAUNCH=true node --expose-gc --liftoff-only /opt/harness/node_modules/@qwen-code/qwen-code/cli.js \
        --auth-type=openai --max-wall-time=5 -p go || true; } \
    && rm -rf /tmp/home && find /sandbox/work -mindepth 1 -delete
