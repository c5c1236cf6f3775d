import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";

import type { Change } from "./address.js";
import type { About, Fault, Fields, Reply, Variant } from "./answers.js";
import { ask } from "./engine.js";

export interface Page {
  about: About;
  fields: Fields;
  change: Change;
  /** The one input that an address cannot hold. */
  file: File | undefined;
  setFile: (file?: File) => void;
}

export const PageContext = createContext<Page>(null as never);
export const usePage = () => useContext(PageContext);

/** The faults that fields are to show. */
export const FaultContext = createContext<Fault[]>([]);

export function useVariants(): (name: string) => Variant {
  const { variants } = usePage().about;
  return (name) => variants.find((variant) => variant.name === name) ?? (variants[0] as Variant);
}

export interface Asked<T> {
  reply: Reply<T> | undefined;
  /** Whether the reply is to the fields as they were, and not as they are. */
  isStale: boolean;
}

export function useAnswer<T>(question: string): Asked<T> {
  const { fields } = usePage();
  const [last, setLast] = useState<{ fields: Fields; reply: Reply<T> }>();
  useLayoutEffect(() => {
    void ask<T>(question, fields).then((reply) => reply && setLast({ fields, reply }));
  }, [question, fields]);
  return { reply: last?.reply, isStale: last?.fields !== fields };
}
