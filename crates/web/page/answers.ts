// The shapes of what src/calculator/ gives.

/** The text of each field, by the name that it has in the address. */
export type Fields = Readonly<Record<string, string>>;

/** Text, or text among fields that it speaks of, and new values to offer for some. */
export type Message = string | (string | { field: string } | { changes: [string, string][] })[];

export interface Fault {
  field: string;
  message: Message;
}

export type Reply<T> = { answer: T; faults?: undefined } | { answer?: undefined; faults: Fault[] };

export interface Variant {
  name: string;
  summary: string;
  parameters: string[];
  colour: [number, number, number];
  shape: "Circle" | "Square" | "Triangle" | "Diamond" | "Cross";
}

export interface About {
  version: string;
  variants: Variant[];
  abilities: string[];
  systems: string[];
  /** Those whose filters let a query skip data. */
  skipping: string[];
  machine: string;
}

export interface Figure {
  value: number;
  text: string;
}

export interface Reason {
  variant: string;
  reason: Message;
}

export interface Row {
  variant: string;
  design: string;
  abilities: string[];
  n: Figure;
  memory: Figure;
  bitsPerKey: Figure;
  fpr: Figure;
}

export interface Formula {
  fpr: Figure;
  gap: string;
}

export interface Sizes {
  found: "n" | "fpr" | "memory";
  rows: Row[];
  skipped: Reason[];
  textbook: {
    design: string;
    exact: Figure;
    floored: Figure;
    classic: Formula;
    asymptotic: Formula;
  } | null;
  caveat: string | null;
}

export interface Card {
  role: string;
  variant: string;
  design: string;
  memory: Figure;
  wire: Figure | null;
  bitsPerKey: Figure;
  fpr: Figure;
  ns: Figure;
  trade: string | null;
  cautions: Message[];
  code: Record<string, string>;
}

export interface Ranking {
  goal: string;
  cards: [Card, Card, Card];
  beaten: Reason[];
  dropped: Reason[];
  timedCalls: string;
}

export interface Setting {
  role: string;
  failure?: string;
  setting?: string;
  memory?: Figure | null;
  fpr?: Figure | null;
  shareRead?: Figure | null;
  isBound?: boolean;
  misses?: boolean;
}

export interface Settings {
  system: string;
  request: string;
  settings: Setting[];
  notes: string[];
}

export type Curve = [number, number][];

export interface Series {
  own: Row;
  k: number | null;
  byMemory: Curve;
  byLoad: Curve;
  byProbes: Curve;
}

export interface Curves {
  series: Series[];
  request: string;
  bound: Curve;
  skipped: Reason[];
}

export interface Survey {
  keys: number;
  said: string;
}

export interface Measured {
  variant: string;
  bitsPerKey: Figure;
  predicted: Figure | null;
  implied: Figure;
  fpr: Figure;
  low: Figure;
  high: Figure;
  probes: Figure;
}

export interface Step {
  key: string;
  outcome: "Inserted" | "Absent" | "Member" | "FalsePositive";
  caption: string;
  slots: number[];
  cells: number[];
}

export interface Walkthrough {
  size: number;
  slice: number;
  steps: Step[];
  fpr: Figure;
  found: string | null;
  search: string | null;
}
