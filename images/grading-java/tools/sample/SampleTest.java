import java.util.List;

/** The image's build runs this, to learn which classes a run needs. */
public class SampleTest {
    @org.junit.jupiter.api.Test
    void five() {
        List.of("a").forEach(each -> org.junit.jupiter.api.Assertions.assertEquals("a1", each + 1));
    }

    @org.junit.Test
    public void four() {
        org.junit.Assert.assertEquals(1, "a".length());
    }
}
