import java.io.*;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;

/** TrustStore BUNDLE STORE: writes a bundle of certificates as a store that Java can read. */
public final class TrustStore {
    public static void main(String[] arguments) throws Exception {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        try (var bundle = new FileInputStream(arguments[0]); var out = new FileOutputStream(arguments[1])) {
            for (var certificate : CertificateFactory.getInstance("X.509").generateCertificates(bundle)) {
                store.setCertificateEntry("ca" + store.size(), certificate);
            }
            store.store(out, "public".toCharArray());
        }
    }
}
