// A library from npm as a contender. Its name is the one argument. Both take strings.
import { readFileSync, writeFileSync } from "node:fs";

const job = JSON.parse(readFileSync(0, "utf8"));
const read = (path) => readFileSync(path, "utf8").split("\n").slice(0, -1);

const libraries = {
  async bloomfilter() {
    const { BloomFilter } = await import("bloomfilter");
    const seen = BloomFilter.withTargetError(job.n, job.fpr);
    return { seen, has: (key) => seen.test(key), bits: seen.m };
  },
  async "bloom-filters"() {
    const { BloomFilter } = (await import("bloom-filters")).default;
    const seen = BloomFilter.create(job.n, job.fpr);
    return { seen, has: (key) => seen.has(key), bits: seen.size };
  },
};

const { seen, has, bits } = await libraries[process.argv[2]]();
for (const key of read(job.members)) seen.add(key);
const answers = read(job.queries).map((key) => (has(key) ? "1" : "0"));
writeFileSync(job.answers, answers.join(""));
console.log(JSON.stringify({ bits }));
