// Boost.Bloom's bulk calls on 64-bit keys, behind a C interface for the race.
#include <boost/bloom.hpp>
#include <cstddef>
#include <cstdint>

namespace {

using Key = std::uint64_t;

struct Any {
  virtual ~Any() = default;
  virtual void contains(const Key* keys, std::size_t count, bool* answers) const = 0;
};

template <class Filter>
struct Holding : Any {
  Filter filter;

  Holding(std::size_t bits, const Key* keys, std::size_t count) : filter(bits) {
    filter.insert(keys, keys + count);
  }

  void contains(const Key* keys, std::size_t count, bool* answers) const override {
    filter.may_contain(keys, keys + count, [&](Key, bool found) { *answers++ = found; });
  }
};

}  // namespace

extern "C" Any* boost_build(bool blocked, std::size_t bits, const Key* keys, std::size_t count) {
  using namespace boost::bloom;
  if (blocked) return new Holding<filter<Key, 1, fast_multiblock32<8>>>(bits, keys, count);
  return new Holding<filter<Key, 7>>(bits, keys, count);
}

extern "C" void boost_contains(const Any* filter, const Key* keys, std::size_t count, bool* answers) {
  filter->contains(keys, count, answers);
}

extern "C" void boost_free(Any* filter) { delete filter; }
