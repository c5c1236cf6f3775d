// Real RocksDB: FOLDER KEYS... fills its last levels under the printed policy, and prints its counters.
#include <rocksdb/db.h>
#include <rocksdb/statistics.h>
#include <rocksdb/version.h>

#include <iostream>
#include <random>

#include "printed.h"

constexpr int kLookups = 1000000;

void Check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

int main(int count, char** arguments) {
  rocksdb::Options options;
  options.create_if_missing = options.disable_auto_compactions = true;
  options.write_buffer_size = 1 << 30;
  options.statistics = rocksdb::CreateDBStatistics();
  SetFilters(options);
  rocksdb::DB* opened;
  Check(rocksdb::DB::Open(options, arguments[1], &opened));
  std::unique_ptr<rocksdb::DB> store(opened);
  std::mt19937_64 random;
  auto key = [&] { return std::to_string(random() | 1ULL << 63); };
  rocksdb::WriteOptions unlogged;
  unlogged.disableWAL = true;

  for (int given = count - 1, level = options.num_levels - 1; given > 1; given--, level--) {
    for (long left = std::stol(arguments[given]); left > 0; left--) Check(store->Put(unlogged, key(), ""));
    Check(store->Flush({}));
    rocksdb::ColumnFamilyMetaData shape;
    store->GetColumnFamilyMetaData(&shape);
    Check(store->CompactFiles({}, {shape.levels[0].files.at(0).name}, level));
  }
  std::string value;
  for (int lookup = 0; lookup < kLookups; lookup++) store->Get({}, key(), &value);

  rocksdb::TablePropertiesCollection files;
  Check(store->GetPropertiesOfAllTables(&files));
  uint64_t bytes = 0;
  for (auto& [name, file] : files) bytes += file->filter_size;
  double wasted = options.statistics->getTickerCount(rocksdb::BLOOM_FILTER_FULL_POSITIVE);
  std::cout << R"({"version": ")" << rocksdb::GetRocksVersionAsString() << R"(", "wasted_reads": )"
            << wasted / kLookups << R"(, "filter_bits": )" << 8 * bytes << "}\n";
}
