// Every input lives in the address, after the #, which a browser never sends to a server.

import { useEffect, useMemo, useState } from "preact/hooks";

import type { Fields } from "./answers.js";

/** The worked example. Links leave these out, so changing one would change what old links show. */
const DEFAULTS: Fields = {
  view: "size",
  find: "memory",
  n: "1M",
  fpr: "1%",
  memory: "1MB",
  optimize: "balanced",
  "miss-cost": "100us",
  code: "pick",
  fix: "standard",
  variants: "standard,blocked,split-block,cuckoo,ribbon",
  "key-type": "text",
  layout: "standard",
  bits: "32",
  k: "3",
  words: "apple pear plum",
  ask: "fig",
};

const ALWAYS_SHOWN = ["view", "n", "fpr"];

function read(): Fields {
  return { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

export function addressOf(fields: Fields): string {
  const isShown = ([name, text]: [string, string]) =>
    ALWAYS_SHOWN.includes(name) || text !== (DEFAULTS[name] ?? "");
  const query = new URLSearchParams(Object.entries(fields).filter(isShown));
  return `#${query.toString().replaceAll("%2C", ",")}`;
}

/** Changes some fields. The changes of one spell of `typing` are undone together. */
export type Change = (changed: Fields, typing?: object) => void;

let spell: object | undefined;

export function useAddress(): [Fields, Change] {
  const [fields, setFields] = useState(read);
  useEffect(() => {
    const follow = () => {
      spell = undefined;
      setFields(read());
    };
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);
  const change = useMemo<Change>(
    () => (changed, typing) => {
      const next = { ...read() };
      for (const [name, text] of Object.entries(changed)) next[name] = text.toWellFormed();
      setFields(next);
      if (addressOf(next) === addressOf(read())) return;
      history[typing && typing === spell ? "replaceState" : "pushState"](null, "", addressOf(next));
      spell = typing;
    },
    [],
  );
  return [fields, change];
}
