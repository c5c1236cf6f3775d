import { useEffect, useState } from "preact/hooks";

import type { Variant } from "./answers.js";

const dark = matchMedia("(prefers-color-scheme: dark)");

export function useDark(): boolean {
  const [isDark, setDark] = useState(dark.matches);
  useEffect(() => {
    const follow = () => setDark(dark.matches);
    dark.addEventListener("change", follow);
    return () => dark.removeEventListener("change", follow);
  }, []);
  return isDark;
}

/** The gallery's colour. On a dark page the darkest are tinted, or they could not be seen. */
export function colourOf({ colour }: Variant, isDark: boolean): string {
  const [red, green, blue] = colour;
  const isDim = isDark && 0.3 * red + 0.59 * green + 0.11 * blue < 80;
  return `rgb(${colour.map((it) => (isDim ? Math.round((it + 255) / 2) : it)).join(", ")})`;
}

/** One of the style sheet's colours. */
export function themed(name: "ink" | "quiet" | "rule" | "paper"): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
