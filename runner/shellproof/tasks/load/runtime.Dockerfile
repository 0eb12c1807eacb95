# Python and git with their libraries and their loader, in one folder that runs in any Linux image. A Harbor task's
# image thus needs nothing for the lab, and gets nothing on its PATH. No name here has "python" in it where `ps` shows it.
ARG BASE
FROM ${BASE}
RUN mkdir -p /lab/runtime/bin /lab/runtime/lib && cd /lab/runtime \
    && cp -L /usr/bin/python3 bin/supervisor && cp -L /usr/bin/git bin/git \
    && cp -RLp "$(/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))')" lib/ \
    && rm -rf lib/*/test lib/*/config-* lib/*/ensurepip lib/*/pydoc_data lib/*/lib-dynload/_ssl* lib/*/lib-dynload/_hashlib* \
    && ldd bin/* lib/*/lib-dynload/*.so | awk '$2 == "=>" && $3 ~ /^\// {print $3}' | sort -u | xargs cp -L -t lib \
    && cp -L "$(ldd bin/git | awk '$1 ~ /^\// {print $1}')" lib/loader
