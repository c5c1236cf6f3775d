import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Real Guava: {@code build KEYS FILTER} writes a filter at 1%, and {@code query KEYS FILTER} greps. */
final class GuavaCheck {
  private GuavaCheck() {}

  public static void main(String[] arguments) throws IOException {
    Funnel<CharSequence> funnel = Funnels.stringFunnel(StandardCharsets.UTF_8);
    List<String> keys = Files.readAllLines(Path.of(arguments[1]));
    Path path = Path.of(arguments[2]);
    if (arguments[0].equals("build")) {
      BloomFilter<CharSequence> filter = BloomFilter.create(funnel, keys.size(), 0.01);
      keys.forEach(filter::put);
      try (var out = Files.newOutputStream(path)) {
        filter.writeTo(out);
      }
    } else {
      try (var in = Files.newInputStream(path)) {
        keys.stream().filter(BloomFilter.readFrom(in, funnel)::mightContain).forEach(System.out::println);
      }
    }
  }
}
