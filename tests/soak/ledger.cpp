#include "tests/soak/ledger.h"

#include <sys/mman.h>

#include <random>
#include <stdexcept>

#include "shared/platform/posix.h"

namespace logchute::test {
namespace {

constexpr std::uint32_t shifts = 1009;

}  // namespace

ledger::ledger()
    : book_(static_cast<book*>(::mmap(nullptr, sizeof(book), PROT_READ | PROT_WRITE,
                                      MAP_SHARED | MAP_ANONYMOUS, -1, 0))) {
  if (book_ == MAP_FAILED) platform::fail("mmap");
  std::minstd_rand random;
  letters_.resize(largest_size + shifts);
  for (char& letter : letters_) letter = static_cast<char>('a' + random() % 26);
}

ledger::~ledger() { ::munmap(book_, sizeof(book)); }

ledger::call ledger::begin(std::uint32_t size) {
  const call number = book_->calls.fetch_add(1);
  if (number >= std::size(book_->rows)) throw std::length_error("the ledger is full");
  book_->rows[number].size.store(size);
  return number;
}

void ledger::end(call number) { book_->rows[number].ended.store(calls()); }

std::string ledger::message(call number) const {
  return (std::to_string(number) + ' ').append(letters_, number % shifts, book_->rows[number].size);
}

}  // namespace logchute::test
