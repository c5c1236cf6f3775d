import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Guava as a contender. */
public final class Guava {
  private Guava() {}

  public static void main(String[] arguments) throws IOException {
    String job = new String(System.in.readAllBytes(), UTF_8);
    if (field(job, "key_type").equals("int")) {
      run(job, Funnels.longFunnel(), Long::parseUnsignedLong);
    } else {
      run(job, Funnels.stringFunnel(UTF_8), line -> line);
    }
  }

  private static String field(String job, String name) {
    Matcher found = Pattern.compile("\"" + name + "\":\"?([^\",}]*)").matcher(job);
    return found.find() ? found.group(1) : "";
  }

  private static <T> void run(String job, Funnel<T> funnel, Function<String, T> key)
      throws IOException {
    long keys = Long.parseLong(field(job, "n"));
    BloomFilter<T> seen = BloomFilter.create(funnel, keys, Double.parseDouble(field(job, "fpr")));
    for (String line : Files.readAllLines(Path.of(field(job, "members")))) {
      seen.put(key.apply(line));
    }
    StringBuilder answers = new StringBuilder();
    for (String line : Files.readAllLines(Path.of(field(job, "queries")))) {
      answers.append(seen.mightContain(key.apply(line)) ? '1' : '0');
    }
    Files.writeString(Path.of(field(job, "answers")), answers);
    ByteArrayOutputStream saved = new ByteArrayOutputStream();
    seen.writeTo(saved);
    // Its header is six bytes.
    System.out.println("{\"bits\": " + 8L * (saved.size() - 6) + "}");
  }
}
