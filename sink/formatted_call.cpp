#include "logchute/detail/formatted_call.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "shared/util/hash.h"
#include "sink/call_fields.h"

namespace logchute::detail {
namespace {

std::string replacement_field(std::string_view id, std::string_view spec) {
  return std::string("{").append(id).append(spec.empty() ? "" : ":").append(spec) += '}';
}

// Returns a format that prints only this replacement field, with explicit argument numbers.
std::string format_for(const format_field& piece) {
  std::string spec(piece.spec);
  if (const std::size_t at = spec.find(".{}"); at != std::string::npos && piece.precision_argument)
    spec.insert(at + 2, std::to_string(*piece.precision_argument));
  if (const std::size_t at = spec.find("{}"); at != std::string::npos && piece.width_argument)
    spec.insert(at + 1, std::to_string(*piece.width_argument));
  return replacement_field(piece.id.empty() ? std::to_string(piece.argument) : piece.id, spec);
}

// Parses a format into its text, its `{}` and its key-value fields (a call_shape). Parsing is slow,
// so short formats are cached until the table is full.
class cached_shape {
 public:
  cached_shape(std::string_view format, std::string_view names,
               const formattable_arguments& arguments) {
    std::string types;
    for (argument_type type{};
         (type = arguments.type_at(arguments.args, types.size())) != argument_type::none;) {
      types += static_cast<char>(type);
    }
    const std::uint64_t key = hash(format) + types.size();
    std::atomic<const known*>* free_place = nullptr;
    for (std::size_t i = 0; i < 4 && free_place == nullptr; ++i) {
      std::atomic<const known*>& place = table[(key + i) % std::size(table)];
      found_ = place.load(std::memory_order_acquire);
      if (found_ == nullptr) {
        free_place = &place;
      } else if (found_->format == format && found_->names == names && found_->types == types) {
        return;
      }
    }

    own_ = std::make_unique<known>(known{std::string(format), std::string(names), types, {}, {}});
    std::vector<argument_type> each(types.size());
    std::ranges::transform(types, each.begin(), [](char type) { return argument_type(type); });
    own_->shape = shape_of(own_->format, {each, names});
    for (const call_field& field : own_->shape.fields) {
      own_->value_formats.push_back(
          replacement_field(std::to_string(field.argument), field.value_spec));
    }
    found_ = own_.get();
    const known* none = nullptr;
    if (free_place != nullptr && format.size() + names.size() <= longest_kept &&
        free_place->compare_exchange_strong(none, found_, std::memory_order_release)) {
      found_ = own_.release();
    }
  }

  const call_shape* operator->() const { return &found_->shape; }
  [[nodiscard]] std::string_view value_format(std::size_t field) const {
    return found_->value_formats[field];
  }
  [[nodiscard]] bool is_text(std::size_t argument) const {
    return found_->types[argument] == static_cast<char>(argument_type::text);
  }

 private:
  struct known {
    std::string format;
    std::string names;
    std::string types;
    call_shape shape;
    std::vector<std::string> value_formats;  // for each of the fields
  };
  static constexpr std::size_t longest_kept = 256;
  static inline constinit std::atomic<const known*> table[256]{};

  const known* found_ = nullptr;
  std::unique_ptr<known> own_;  // owns the parsed format if it is not in the cache
};

// Whether a `{name}` or `{0}` comes before a plain `{}`. Some versions of fmt reject such a format.
// They would miss the error if the format were given to them one `{}` at a time.
bool has_name_before_next_argument(const std::vector<format_field>& printed) {
  return !std::ranges::is_partitioned(printed,
                                      [](const format_field& each) { return each.id.empty(); });
}

}  // namespace

bool formatted_call::may_have_fields() const {
  return !names_.empty() || format_.find('=') != std::string_view::npos;
}

std::optional<std::string_view> formatted_call::try_format_in_pieces() {
  if (!may_have_fields()) return {};
  const cached_shape shape(format_, names_, arguments_);
  const auto needs_its_piece = [&](const call_field& each) {
    return each.printed && shape.is_text(each.argument);
  };
  if (std::ranges::none_of(shape->fields, needs_its_piece) ||
      has_name_before_next_argument(shape->printed)) {
    return {};
  }
  for (std::size_t i = 0; i < shape->printed.size(); ++i) {
    piece_ends_.push_back((pieces_ += shape->texts[i]).size());
    arguments_.append(arguments_.args, format_for(shape->printed[i]), pieces_);
    piece_ends_.push_back(pieces_.size());
  }
  return pieces_ += shape->texts.back();
}

void formatted_call::set_message(std::string_view message) {
  message_ = message;
  message_hash_ = hash(message);
}

bool formatted_call::has_message(std::string_view message) const {
  return message.data() == message_.data() && message.size() == message_.size() &&
         hash(message) == message_hash_;
}

std::string_view formatted_call::fields() {
  if (fields_) return *fields_;
  if (!may_have_fields()) return {};
  const cached_shape shape(format_, names_, arguments_);
  field_list list;
  std::string value;
  for (std::size_t i = 0; i < shape->fields.size(); ++i) {
    const call_field& each = shape->fields[i];
    if (each.printed && shape.is_text(each.argument)) {
      if (piece_ends_.empty()) continue;
      const std::size_t start = piece_ends_[2 * *each.printed];
      value.assign(pieces_, start, piece_ends_[2 * *each.printed + 1] - start);
    } else {
      value.clear();
      try {
        arguments_.append(arguments_.args, shape.value_format(i), value);
      } catch (const std::exception& failure) {
        // An argument that the message does not print may fail to format here. The record must
        // still be logged, so the field holds the error.
        list.add({each.name, field_type::string,
                  std::string("[logchute: cannot format] ") + failure.what()});
        continue;
      }
    }
    list.add(each.with_value(value));
  }
  return fields_.emplace(list.finish());
}

}  // namespace logchute::detail
