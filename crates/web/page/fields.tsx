// Inputs that live in the address, each with its fault beside it.

import type { ComponentChildren } from "preact";
import { useContext, useRef } from "preact/hooks";

import type { Fault, Message } from "./answers.js";
import { FaultContext, usePage } from "./context.js";

const LABELS = new Map([
  ["n", "Keys"],
  ["fpr", "False-positive rate"],
  ["memory", "Memory"],
  ["find", "Find"],
  ["max-memory", "Memory limit"],
  ["needs", "Needs"],
  ["rough-counts", "Rough counts"],
  ["optimize", "Goal"],
  ["miss-cost", "Cost of a false positive"],
  ["capacity", "Capacity"],
  ["grow-to", "Growth limit"],
  ["hit-rate", "Share of hits"],
  ["for", "System"],
  ["values-per-query", "Values in a query"],
  ["pages-per-range", "Pages in a range"],
  ["code", "Code for the"],
  ["fix", "Variant"],
  ["variants", "Variants"],
  ["file", "Your keys"],
  ["build", "Build"],
  ["column", "Column or field"],
  ["whole-line", "Each line is a key"],
  ["key-type", "Key type"],
  ["encoding", "Encoding"],
  ["layout", "Variant"],
  ["bits", "Cells, m"],
  ["k", "Probes, k"],
  ["words", "Words to add"],
  ["ask", "Word to ask about"],
]);

export const labelOf = (name: string) => LABELS.get(name) ?? name;

/** A message, with each field by its label. A value that it offers is a button which applies it. */
export function Advice({ text }: { text: Message }) {
  const { change } = usePage();
  if (typeof text === "string") return <>{text}</>;
  const shown = text.map((part) => {
    if (typeof part === "string") return part;
    const label = (field: string) => labelOf(field).toLowerCase();
    if ("field" in part) return `“${label(part.field)}”`;
    const apply = () => {
      change(Object.fromEntries(part.changes));
      // This button is about to go.
      const field = part.changes[0]?.[0];
      document.querySelector<HTMLElement>(`input#${field}, #${field} input`)?.focus();
    };
    const worded = ([field, value]: [string, string]) =>
      value === "" ? `no ${label(field)}` : `${label(field)}${value === "on" ? "" : ` ${value}`}`;
    return (
      <button type="button" class="inline" onClick={apply}>
        {part.changes.map(worded).join(" and ")}
      </button>
    );
  });
  return <>{shown}</>;
}

export function Cause({ fault }: { fault: Fault }) {
  return <Advice text={fault.message} />;
}

const useFault = (name: string) => useContext(FaultContext).find((fault) => fault.field === name);

export function FaultOf({ name }: { name: string }) {
  const fault = useFault(name);
  return (
    <p class="fault" id={`${name}-fault`} aria-live="polite">
      {fault && <Cause fault={fault} />}
    </p>
  );
}

interface TextProps {
  name: string;
  label?: string;
  hint?: string;
  placeholder?: string;
  disabled?: boolean;
  isWide?: boolean;
}

export function Text({ name, label, hint, placeholder, disabled, isWide }: TextProps) {
  const { fields, change } = usePage();
  const spell = useRef({});
  return (
    <div class={isWide ? "field wide" : "field"}>
      <label for={name}>{label ?? labelOf(name)}</label>
      <input
        id={name}
        type="text"
        value={disabled ? "" : (fields[name] ?? "")}
        placeholder={placeholder}
        disabled={disabled}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        aria-invalid={useFault(name) !== undefined}
        aria-describedby={`${name}-fault ${name}-hint`}
        onFocus={() => (spell.current = {})}
        onKeyDown={({ key }) => key === "Enter" && (spell.current = {})}
        onInput={({ currentTarget }) => change({ [name]: currentTarget.value }, spell.current)}
      />
      <FaultOf name={name} />
      <p class="hint" id={`${name}-hint`}>
        {hint}
      </p>
    </div>
  );
}

export type Options = [value: string, label: ComponentChildren][];

export function Select({ name, options }: { name: string; options: [string, string][] }) {
  const { fields, change } = usePage();
  const chosen = fields[name] ?? "";
  return (
    <div class="field">
      <label for={name}>{labelOf(name)}</label>
      <select
        id={name}
        value={chosen}
        aria-describedby={`${name}-fault`}
        onChange={({ currentTarget }) => change({ [name]: currentTarget.value })}
      >
        {options.map(([value, label]) => (
          <option value={value}>{label}</option>
        ))}
        {options.every(([value]) => value !== chosen) && <option value={chosen}>{chosen}</option>}
      </select>
      <FaultOf name={name} />
    </div>
  );
}

interface GroupProps {
  name: string;
  options: Options;
  children?: ComponentChildren;
}

export function Radios(props: GroupProps) {
  const { fields } = usePage();
  return (
    <Group {...props} type="radio" checked={[fields[props.name] ?? ""]} after={(value) => value} />
  );
}

/** The field is the values that are ticked, with commas between. */
export function Ticks(props: GroupProps) {
  const ticked = (usePage().fields[props.name] ?? "").split(",");
  const values = props.options.map(([value]) => value);
  const after = (toggled: string) =>
    values.filter((it) => ticked.includes(it) !== (it === toggled)).join(",");
  return <Group {...props} type="checkbox" checked={ticked} after={after} />;
}

export function Tick({ name, label }: { name: string; label?: string }) {
  const { fields, change } = usePage();
  return (
    <label class="tick">
      <input
        id={name}
        type="checkbox"
        checked={fields[name] === "on"}
        onChange={({ currentTarget }) => change({ [name]: currentTarget.checked ? "on" : "" })}
      />
      {label ?? labelOf(name)}
    </label>
  );
}

interface Behaviour {
  type: "radio" | "checkbox";
  checked: string[];
  /** The field's text after an option is clicked. */
  after: (value: string) => string;
}

function Group({ name, options, children, type, checked, after }: GroupProps & Behaviour) {
  const { change } = usePage();
  return (
    <fieldset id={name} aria-describedby={`${name}-fault`}>
      <legend>{labelOf(name)}</legend>
      <div class="options">
        {options.map(([value, label]) => (
          <label>
            <input
              type={type}
              name={name}
              value={value}
              checked={checked.includes(value)}
              onChange={() => change({ [name]: after(value) })}
            />
            {label}
          </label>
        ))}
        {children}
      </div>
      <FaultOf name={name} />
    </fieldset>
  );
}
