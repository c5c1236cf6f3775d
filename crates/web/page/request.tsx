// The two of keys, rate and memory that are known, and any parameters that are fixed.

import { useContext, useState } from "preact/hooks";

import type { Row } from "./answers.js";
import { FaultContext, usePage, useVariants } from "./context.js";
import { Radios, Select, Text } from "./fields.js";

export const HINTS = {
  n: "1M, 2.5e6 or 40,000",
  fpr: "1%, 1e-6 or 1 in 10,000",
  memory: "64MB or 2GiB",
};

export function Request({ rows = [] }: { rows: Row[] | undefined }) {
  const { find } = usePage().fields;
  return (
    <>
      <Radios
        name="find"
        options={[
          ["memory", "the memory"],
          ["fpr", "the rate"],
          ["n", "the keys"],
        ]}
      />
      <div class="fields">
        {Object.entries(HINTS).map(([name, hint]) =>
          name === find ? (
            <Text name={name} disabled placeholder="found below" />
          ) : (
            <Text name={name} hint={hint} />
          ),
        )}
      </div>
      <Parameters rows={rows} />
    </>
  );
}

function Parameters({ rows }: { rows: Row[] }) {
  const { about, fields, change } = usePage();
  const all = about.variants.flatMap((it) => it.parameters.map((name) => `${it.name}.${name}`));
  const fixed = all.filter((name) => fields[name]);
  const [isOpen, setOpen] = useState(fixed.length > 0);
  const faulty = useContext(FaultContext).find((fault) => all.includes(fault.field))?.field;
  const variant = useVariants()(faulty?.split(".")[0] ?? fields.fix ?? "");
  const design = rows.find((row) => row.variant === variant.name)?.design ?? "";
  const chosen = new URLSearchParams(design.split(":")[1]?.replaceAll(",", "&"));
  return (
    <details
      open={isOpen || faulty !== undefined}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>Fix a variant's parameters{fixed.length > 0 && ` (${fixed.length} fixed)`}</summary>
      <div class="fields">
        <Select
          name="fix"
          value={variant.name}
          options={about.variants.map(({ name }) => [name, name])}
        />
        {variant.parameters.map((name) => (
          <Text
            key={`${variant.name}.${name}`}
            name={`${variant.name}.${name}`}
            label={name}
            placeholder={chosen.get(name) ?? ""}
          />
        ))}
      </div>
      <p class="options">
        {fixed.map((name) => (
          <button type="button" onClick={() => change({ [name]: "" })}>
            Free {name} = {fields[name]}
          </button>
        ))}
      </p>
    </details>
  );
}
