// Keeps the fields of records from harming an OpenSearch index.
//
// By default, an index takes each name's type from its first value. It then refuses a document with
// another type, rounds 12.7 down if 12 came first, and refuses every new name after 1,000. So each
// name is put in the index's mapping before it is sent, and the number of names is limited. No
// state is kept outside the mapping, so the limit holds across restarts and across machines.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "collector/forward/backend.h"
#include "collector/render/json.h"
#include "collector/render/record_fields.h"

namespace logchute {

// Only one thread at a time may use an index_mapping.
class index_mapping {
 public:
  // Sends a request with a JSON body, or with none.
  using requester = std::function<http_reply(std::string_view method, const std::string& target,
                                             std::string_view body)>;

  index_mapping(const forward_options& options, requester request);

  // Adds the new names of these records to the mapping, as far as the limit allows. Throws
  // logchute::error if the backend cannot do that for now.
  void prepare(std::span<const outgoing> records);
  // The fields to send for a record. They are valid until the next call.
  std::span<const field> fields_of(const outgoing& each);

  // Empty, unless the backend forbids the forwarder to read or change the mapping.
  [[nodiscard]] const std::string& warning() const { return warning_; }

 private:
  // Which values the index accepts for a field, given the field's type in the mapping.
  enum class accepted : std::uint8_t { anything, numbers, longs, booleans, nothing };
  using name_list = std::vector<std::pair<std::string, accepted>>;
  using clock = std::chrono::steady_clock;

  static accepted accepted_by(json_view property);
  static bool accepts(accepted kind, const field& item);

  bool add_missing_names(std::span<const outgoing> records);
  name_list missing_names(std::span<const outgoing> records);
  [[nodiscard]] std::size_t room() const;
  [[nodiscard]] std::string_view name_for(const field& item, std::span<const field> all) const;

  void read(bool whole);
  void take_mapping(json_view mapping);
  void create_index();
  bool add(const name_list& names);
  http_reply request(std::string_view method, const std::string& target, std::string_view body);

  const std::string path_;
  const requester request_;

  // The mapped names inside the object "fields".
  std::map<std::string, accepted, std::less<>> names_;
  // How many more names fit under the index's own limit. Only read(true) finds this out.
  std::optional<std::size_t> spare_;
  bool readable_ = true;  // whether we may read the mapping; if not, names_ has only what we added
  bool writable_ = true;
  bool ignores_names_ = false;  // the index's owner has chosen that new names are not mapped
  clock::time_point read_again_at_;
  clock::time_point add_again_at_;
  std::string warning_;

  record_fields source_;
  std::vector<field> placed_;
  std::string folded_;
};

}  // namespace logchute
