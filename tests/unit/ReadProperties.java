import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Properties;

/** For each line of hex, prints what Java reads from those bytes: sorted KEY=VALUE pairs in hex, or "refused". */
public class ReadProperties {
    static String hex(Object text) {
        return HexFormat.of().formatHex(text.toString().getBytes(StandardCharsets.UTF_8));
    }

    public static void main(String[] arguments) throws Exception {
        for (String line : Files.readAllLines(Path.of(arguments[0]))) {
            Properties properties = new Properties();
            try {
                properties.load(new ByteArrayInputStream(HexFormat.of().parseHex(line)));
                System.out.println(String.join(" ", properties.entrySet().stream()
                    .map(entry -> hex(entry.getKey()) + "=" + hex(entry.getValue())).sorted().toList()));
            } catch (IllegalArgumentException malformed) {
                System.out.println("refused");
            }
        }
    }
}
