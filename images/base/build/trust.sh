# Source this before a download. Behind a TLS-inspecting proxy, installers need the host's CA bundle.
if [ -f /build/ca.pem ]; then
    export SSL_CERT_FILE=/build/ca.pem PIP_CERT=/build/ca.pem NODE_EXTRA_CA_CERTS=/build/ca.pem \
        REQUESTS_CA_BUNDLE=/build/ca.pem CURL_CA_BUNDLE=/build/ca.pem GIT_SSL_CAINFO=/build/ca.pem
fi
