declare module "bloomfilter" {
  export class BloomFilter {
    static withTargetError(keys: number, fpr: number): BloomFilter;
    add(key: unknown): void;
    test(key: unknown): boolean;
  }
}
