import { render } from "preact";
import { useState } from "preact/hooks";

import { addressOf, useAddress } from "./address.js";
import type { About } from "./answers.js";
import { Choose } from "./choose.js";
import { PageContext } from "./context.js";
import { start } from "./engine.js";
import { Learn } from "./learn.js";
import { See } from "./see.js";
import { Size } from "./size.js";

const VIEWS = [
  { name: "size", title: "Size", View: Size },
  { name: "choose", title: "Choose", View: Choose },
  { name: "see", title: "See", View: See },
  { name: "learn", title: "Learn", View: Learn },
] as const;

function Calculator({ about }: { about: About }) {
  const [fields, change] = useAddress();
  const [file, setFile] = useState<File>();
  const shown = VIEWS.find((view) => view.name === fields.view) ?? VIEWS[0];
  return (
    <PageContext.Provider value={{ about, fields, change, file, setFile }}>
      <header>
        <h1>
          Bloom filter calculator <small>for {about.variants.length} variants</small>
        </h1>
        <nav aria-label="Views">
          {VIEWS.map(({ name, title }) => (
            <a
              href={addressOf({ ...fields, view: name })}
              aria-current={name === shown.name ? "page" : undefined}
            >
              {title}
            </a>
          ))}
        </nav>
      </header>
      <main>
        <shown.View />
      </main>
      <footer>
        bloomlab {about.version}. Everything is worked out on this device. The address holds your
        inputs, so a link to it gives the same answer.{" "}
        <a href={`#view=${shown.name}`}>Start again</a>
      </footer>
    </PageContext.Provider>
  );
}

const [page, starting] = ["page", "starting"].map((id) => document.getElementById(id));
start().then(
  (about) => {
    starting?.remove();
    if (page) render(<Calculator about={about} />, page);
  },
  (cause: unknown) => starting?.append(` This browser could not start it: ${String(cause)}`),
);
