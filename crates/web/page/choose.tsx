import type { Card, Ranking, Setting, Settings } from "./answers.js";
import { FaultContext, useAnswer, usePage, useVariants } from "./context.js";
import { Advice, Radios, Select, Text, Tick, Ticks } from "./fields.js";
import { Answer, Code, Name, Reasons, tinted } from "./parts.js";
import { HINTS } from "./request.js";

const NEEDS: Record<string, string> = {
  insert: "insert later",
  grow: "grow past its size",
  expire: "expire old keys",
};

const GOALS: Record<string, string> = {
  balanced: "the best balance of memory and speed",
  space: "the least memory",
  speed: "the fastest lookups",
  wire: "the fewest bytes to send",
  cost: "the cheapest lookups, false positives included",
  rate: "the lowest rate within the memory",
};

export function Choose() {
  const { about, fields } = usePage();
  const asked = useAnswer<Ranking | Settings>("choose");
  const isOurs = !fields.for;
  return (
    <FaultContext.Provider value={asked.reply?.faults ?? []}>
      <p class="lead">Say what you need, and get a design with the code that builds it.</p>
      <div class="panel">
        <div class="fields">
          <Text name="n" hint={HINTS.n} />
          <Text name="fpr" hint={HINTS.fpr} placeholder="1%, or as memory allows" />
          <Text name="max-memory" hint={HINTS.memory} placeholder="none" />
          <Select
            name="for"
            options={[["", "bloomlab"], ...about.systems.map((it): [string, string] => [it, it])]}
          />
        </div>
        <Ticks name="needs" options={about.abilities.map((it) => [it, NEEDS[it] ?? it])}>
          {isOurs && <Tick name="rough-counts" label="rough counts" />}
        </Ticks>
        {isOurs && (
          <Radios
            name="optimize"
            options={["balanced", "space", "speed", "wire", "cost"].map((it) => [it, it])}
          />
        )}
        <div class="fields">
          <Text name="capacity" hint="Keys to leave room for" placeholder="just the keys" />
          {isOurs && (
            <Text name="grow-to" hint="If growth need not be endless" placeholder="none" />
          )}
          {isOurs && <Text name="hit-rate" hint="Lookups that are for members" placeholder="10%" />}
          {isOurs && fields.optimize === "cost" && <Text name="miss-cost" hint="100us or 5ms" />}
          {about.skipping.includes(fields.for ?? "") && (
            <Text
              name="values-per-query"
              hint="The rate is then the share of the data read"
              placeholder="1"
            />
          )}
          {fields.for === "postgres-brin" && (
            <Text name="pages-per-range" hint="Count the keys in so many" placeholder="128" />
          )}
        </div>
      </div>
      <Answer asked={asked}>
        {(answer) => ("cards" in answer ? <Pick ranking={answer} /> : <System advice={answer} />)}
      </Answer>
    </FaultContext.Provider>
  );
}

function Pick({ ranking: { goal, cards, beaten, dropped, timedCalls } }: { ranking: Ranking }) {
  const { about, fields } = usePage();
  const built = cards.find((card) => card.role === fields.code) ?? cards[0];
  return (
    <>
      <h2 aria-live="polite">
        Pick {cards[0].variant}: {GOALS[goal]}.
      </h2>
      <div class="cards">
        {cards.map((card) => (
          <Design card={card} />
        ))}
      </div>
      <p class="quiet">
        Times are for {timedCalls}, in a batch and before hashing. They are estimated from timings
        on {about.machine}, and not taken on this device. Trust their ratios.
      </p>
      <h3>Build it</h3>
      <Radios name="code" options={cards.map(({ role }) => [role, role])} />
      {built.cautions.map((caution) => (
        <p class="notice">
          <Advice text={caution} />
        </p>
      ))}
      {Object.entries(built.code).map(([title, code]) => (
        <Code title={title} code={code} />
      ))}
      <h3>Why the others lost</h3>
      {beaten.length > 0 && <p>Each variant's best design, against the pick:</p>}
      <Reasons reasons={beaten} />
      {dropped.length > 0 && <p>These cannot meet the needs:</p>}
      <Reasons reasons={dropped} />
    </>
  );
}

function Design({ card }: { card: Card }) {
  const variant = useVariants()(card.variant);
  return (
    <article class="card" id={card.role} style={tinted(variant)}>
      <p class="role">The {card.role}</p>
      <h3>
        <Name variant={card.variant} />
      </h3>
      <p class="quiet">{variant.summary}</p>
      <dl>
        <dt>Memory</dt>
        <dd>{card.memory.text}</dd>
        <dt>Bits a key</dt>
        <dd>{card.bitsPerKey.text}</dd>
        {card.wire && [<dt>To send</dt>, <dd>{card.wire.text}</dd>]}
        <dt>Rate</dt>
        <dd>{card.fpr.text}</dd>
        <dt>Time</dt>
        <dd>{card.ns.text} ns</dd>
      </dl>
      <p class="design">
        <code>{card.design}</code>
      </p>
      {card.role !== "pick" && <p>{card.trade ? `It takes ${card.trade}.` : "It is the pick."}</p>}
    </article>
  );
}

function System({ advice: { system, request, settings, notes } }: { advice: Settings }) {
  return (
    <>
      <h2 aria-live="polite">
        The setting of {system}, for {request}
      </h2>
      <div class="cards">
        {settings.map((setting) => (
          <Knob setting={setting} />
        ))}
      </div>
      {notes.map((note) => (
        <p>{note}</p>
      ))}
      <p class="quiet">
        The obvious setting passes the keys and the rate straight in. These figures are modelled,
        not measured.
      </p>
    </>
  );
}

function Knob({ setting }: { setting: Setting }) {
  const { role, failure, memory, fpr, shareRead, isBound, misses } = setting;
  return (
    <article class="card" id={role}>
      <p class="role">The {role} setting</p>
      {failure && <p class="fault">It fails: {failure}.</p>}
      {memory && fpr && (
        <dl>
          <dt>Memory</dt>
          <dd>{memory.text}</dd>
          <dt>Rate</dt>
          {shareRead && [<dd>{fpr.text}</dd>, <dt>Data read</dt>]}
          <dd class={misses ? "fault" : ""}>
            {isBound && "under "}
            {(shareRead ?? fpr).text}
            {misses && ", which misses yours"}
          </dd>
        </dl>
      )}
      {!failure && !fpr && <p>It has no model: only building it shows its rate.</p>}
      {setting.setting && <Code title={`${role} setting`} code={setting.setting} />}
    </article>
  );
}
