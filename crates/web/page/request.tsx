// The two of keys, rate and memory that are known, and any parameters that are fixed.

import { useContext, useState } from "preact/hooks";

import type { Reason, Row } from "./answers.js";
import { FaultContext, usePage, useVariants } from "./context.js";
import { FaultOf, Radios, Select, Text } from "./fields.js";

export const HINTS = {
  n: "1M, 2.5e6 or 40,000",
  fpr: "1%, 1e-6 or 1 in 10,000",
  memory: "64MB or 2GiB",
};

interface Props {
  rows: Row[] | undefined;
  skipped: Reason[] | undefined;
}

export function Request(props: Props) {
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
      <Parameters {...props} />
    </>
  );
}

function Parameters({ rows = [], skipped = [] }: Props) {
  const { about, fields, change } = usePage();
  const all = about.variants.flatMap((it) => it.parameters.map((name) => `${it.name}.${name}`));
  const fixed = all.filter((name) => fields[name]);
  const [isOpen, setOpen] = useState(fixed.length > 0);
  const variant = useVariants()(fields.fix ?? "");
  const unmet = skipped.filter((it) => fixed.some((name) => name.startsWith(`${it.variant}.`)));
  const hasFault = useContext(FaultContext).some((fault) => all.includes(fault.field));
  const design = rows.find((row) => row.variant === variant.name)?.design ?? "";
  const chosen = new URLSearchParams(design.split(":")[1]?.replaceAll(",", "&"));
  return (
    <details
      open={isOpen || hasFault || unmet.length > 0}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>Fix a variant's parameters{fixed.length > 0 && ` (${fixed.length} fixed)`}</summary>
      <div class="fields">
        <Select name="fix" options={about.variants.map(({ name }) => [name, name])} />
        {variant.parameters.map((name) => (
          <Text
            key={`${variant.name}.${name}`}
            name={`${variant.name}.${name}`}
            label={name}
            placeholder={chosen.get(name) ?? ""}
          />
        ))}
      </div>
      {fixed
        .filter((name) => !name.startsWith(`${variant.name}.`))
        .map((name) => (
          <FaultOf name={name} />
        ))}
      {unmet.map(({ reason }) => (
        <p class="fault">{reason}</p>
      ))}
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
