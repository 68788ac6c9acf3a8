// Reads the journal's columns of strings. text_writer.h describes their format.
#pragma once

#include "collector/journal/column_reader.h"
#include "collector/journal/text_search.h"
#include "shared/util/function_ref.h"

namespace logchute {

// A column of strings. Each string is put together only when it is asked for. The column lasts as
// long as its column_reader.
class stored_texts : public searchable {
 public:
  using text_test = function_ref<bool(std::string_view)>;

  [[nodiscard]] std::size_t size() const { return size_; }
  virtual std::string_view at(std::size_t row) = 0;
  row_set find(const text_query& query) final;
  // The rows for which test() is true. A string that is stored only once is tested only once.
  virtual row_set where(text_test test);

  // Returns an id for the row's string. Rows with the same id have the same string, but equal
  // strings may have different ids.
  //
  // With `ignore_numbers`, strings may share an id if they differ only in decimal numbers, or in
  // hexadecimal numbers of 8 digits or more.
  virtual std::uint64_t id_of(std::size_t row, bool ignore_numbers);

 protected:
  stored_texts(std::size_t size, column_reader& in)
      : in_(in), size_(size), first_id_(in.take_ids(size + 1)) {}
  ~stored_texts() = default;

  virtual row_set search(const text_query& query) = 0;
  [[nodiscard]] std::uint64_t id_of_column() const { return first_id_ + size_; }

  column_reader& in_;

 private:
  std::size_t size_;
  std::uint64_t first_id_;
  std::span<char> absent_;  // the last search text that was not found, to answer a repeat at once
};

stored_texts& read_texts(std::size_t count, column_reader& in);

}  // namespace logchute
