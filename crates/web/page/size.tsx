import type { Row, Sizes } from "./answers.js";
import { FaultContext, useAnswer, useVariants } from "./context.js";
import { Answer, Name, Reasons, tinted } from "./parts.js";
import { Request } from "./request.js";

const COLUMNS = { memory: "Memory", fpr: "Rate", n: "Keys" };
const BEST = {
  memory: "takes the least memory",
  fpr: "has the lowest rate",
  n: "holds the most keys",
};

/** On a phone, a long number may wrap after a comma. */
const breakable = (text: string) => text.split(/(?<=,)/).map((group) => [group, <wbr />]);

export function Size() {
  const asked = useAnswer<Sizes>("size");
  return (
    <FaultContext.Provider value={asked.reply?.faults ?? []}>
      <p class="lead">Give two of keys, rate and memory, and get the third for every variant.</p>
      <div class="panel">
        <Request rows={asked.reply?.answer?.rows} skipped={asked.reply?.answer?.skipped} />
      </div>
      <Answer asked={asked}>{(sizes) => <Table sizes={sizes} />}</Answer>
    </FaultContext.Provider>
  );
}

function Table({ sizes }: { sizes: Sizes }) {
  const { found, skipped, textbook, caveat } = sizes;
  const variantOf = useVariants();
  const sign = found === "n" ? -1 : 1;
  const rows = sizes.rows.toSorted((a, b) => sign * (a[found].value - b[found].value));
  const [best, standard] = [rows[0] as Row, rows.find((row) => row.variant === "standard")];
  const length = (row: Row) => (found === "fpr" ? -Math.log(row.fpr.value) : row[found].value);
  const longest = Math.max(...rows.map(length));
  const other = found === "fpr" ? "memory" : "fpr";
  return (
    <>
      <h2 aria-live="polite">
        {best.variant} {BEST[found]}, {best[found].text}.
        {standard && standard !== best && ` A standard Bloom filter: ${standard[found].text}.`}
      </h2>
      <table id="sizes">
        <thead>
          <tr>
            <th>Variant</th>
            <th class="number">{COLUMNS[found]}</th>
            <th class="roomy quiet">{found === "fpr" && "longer is stricter"}</th>
            <th class="number">Bits a key</th>
            <th class="number">{COLUMNS[other]}</th>
            <th class="roomy">Can</th>
          </tr>
        </thead>
        {rows.map((row) => (
          <tbody key={row.variant}>
            <tr>
              <th scope="row">
                <Name variant={row.variant} />
              </th>
              <td class="number found">{breakable(row[found].text)}</td>
              <td class="roomy bar" style={tinted(variantOf(row.variant))}>
                <span style={{ width: `${(100 * length(row)) / longest}%` }} />
              </td>
              <td class="number">{row.bitsPerKey.text}</td>
              <td class="number">{row[other].text}</td>
              <td class="roomy quiet">{row.abilities.join(", ") || "only be asked"}</td>
            </tr>
            <tr>
              <td colSpan={6} class="design">
                <code>{row.design}</code>
              </td>
            </tr>
          </tbody>
        ))}
      </table>
      {caveat && <p class="quiet">{caveat}</p>}
      {skipped.length > 0 && <h3>These cannot meet it</h3>}
      <Reasons reasons={skipped} />
      {textbook && <Textbook textbook={textbook} />}
    </>
  );
}

function Textbook({ textbook }: { textbook: NonNullable<Sizes["textbook"]> }) {
  const { design, exact, floored, classic, asymptotic } = textbook;
  return (
    <div class="notice" id="textbook">
      <h3>How far off is the textbook formula?</h3>
      <p>
        The exact rate of <code>{design}</code> is <b>{exact.text}</b>
        {floored.text !== exact.text &&
          `, which keys that share a 64-bit hash raise to ${floored.text}`}
        .
      </p>
      <ul>
        <li>
          (1 − (1 − 1/m)<sup>kn</sup>)<sup>k</sup> gives {classic.fpr.text}. The exact rate is{" "}
          {classic.gap}.
        </li>
        <li>
          (1 − e<sup>−kn/m</sup>)<sup>k</sup> gives {asymptotic.fpr.text}. The exact rate is{" "}
          {asymptotic.gap}.
        </li>
      </ul>
      <p class="quiet">
        Both take a query's bits to be independent, which matters in a small filter:{" "}
        <a href="#view=size&n=10&fpr=1e-9">try ten keys</a>.
      </p>
    </div>
  );
}
