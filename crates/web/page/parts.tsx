// What the views' answers are made of.

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import type { Reason, Variant } from "./answers.js";
import { useVariants, type Asked } from "./context.js";
import { Advice, Cause, labelOf } from "./fields.js";
import { colourOf } from "./theme.js";

interface AnswerProps<T> {
  asked: Asked<T>;
  children: (answer: T) => ComponentChildren;
}

/** The answer, or why there is none. The style sheet veils one that stays stale for long. */
export function Answer<T>({ asked: { reply, isStale }, children }: AnswerProps<T>) {
  return (
    <section id="answer" aria-label="Answer" aria-busy={isStale}>
      {reply?.faults && (
        <div class="notice refused">
          <h2>No answer yet</h2>
          {reply.faults.map((fault) => (
            <p>
              {fault.field && <b>{labelOf(fault.field)}: </b>}
              <Cause fault={fault} />
            </p>
          ))}
        </div>
      )}
      {reply?.answer && children(reply.answer)}
    </section>
  );
}

/** A variant's colours, for the style sheet to choose between. */
export function tinted(variant: Variant) {
  return { "--on-light": colourOf(variant, false), "--on-dark": colourOf(variant, true) };
}

export function Name({ variant: name }: { variant: string }) {
  const variant = useVariants()(name);
  return (
    <span class="name" style={tinted(variant)} title={variant.summary}>
      <i class={variant.shape.toLowerCase()} />
      {name}
    </span>
  );
}

/** Variants that have one reason share a line. */
export function Reasons({ reasons }: { reasons: Reason[] }) {
  const distinct = new Map(reasons.map(({ reason }) => [JSON.stringify(reason), reason]));
  return (
    <ul class="reasons">
      {[...distinct].map(([key, reason]) => (
        <li>
          {reasons
            .filter((it) => JSON.stringify(it.reason) === key)
            .map((it) => [<Name variant={it.variant} />, " "])}
          <span class="quiet">
            <Advice text={reason} />
          </span>
        </li>
      ))}
    </ul>
  );
}

export function Code({ title, code }: { title: string; code: string }) {
  const [said, say] = useState("");
  const block = useRef<HTMLPreElement>(null);
  useEffect(() => say(""), [code]);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(code);
      say("Copied");
    } catch {
      // A page that is served without TLS has no clipboard.
      if (block.current) getSelection()?.selectAllChildren(block.current);
      say("Selected, for you to copy");
    }
  };
  return (
    <figure class="code">
      <figcaption>
        <b>{title}</b>
        <span role="status">{said}</span>
        <button type="button" aria-label={`Copy ${title}`} onClick={() => void copy()}>
          Copy
        </button>
      </figcaption>
      <pre ref={block}>{code}</pre>
    </figure>
  );
}

export function download(contents: Blob, name: string): void {
  const href = URL.createObjectURL(contents);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
