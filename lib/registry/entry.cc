// SPDX-License-Identifier: Apache-2.0
#include "registry/entry.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "registry/failures.h"

namespace keelson::registry {

Attributes::Attributes(const Object& object, std::span<const rest::SelectableField> fields)
    : field_count_(static_cast<std::uint32_t>(fields.size())),
      deleting_(object.metadata().has_deletion_timestamp()) {
  std::vector<std::pair<std::string_view, std::string_view>> labels;
  labels.reserve(object.metadata().labels().size());
  for (const auto& label : object.metadata().labels())
    labels.emplace_back(label.first, label.second);
  std::ranges::sort(labels);

  ends_.reserve(fields.size() + 2 * labels.size());
  const auto add = [this](std::string_view piece) {
    text_ += piece;
    ends_.push_back(static_cast<std::uint32_t>(text_.size()));
  };
  for (const rest::SelectableField& selectable : fields) add(selectable.value(object));
  for (const auto& [key, value] : labels) {
    add(key);
    add(value);
    label_bits_ |= LabelBits(key, value);
  }
  text_.shrink_to_fit();
}

std::optional<std::string_view> Attributes::label(std::string_view key) const {
  std::size_t low = 0;
  std::size_t high = (ends_.size() - field_count_) / 2;
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    const std::size_t index = field_count_ + 2 * middle;
    const int order = Piece(index).compare(key);
    if (order == 0) return Piece(index + 1);
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

std::uint64_t Attributes::LabelBits(std::string_view key, std::string_view value) {
  const std::uint64_t hash = absl::HashOf(key, value);
  const auto bit = [hash](int shift) { return std::uint64_t{1} << (hash >> shift & 63); };
  return bit(0) | bit(6) | bit(12) | bit(18);
}

std::string_view Attributes::Piece(std::size_t index) const {
  const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
  return {text_.data() + begin, ends_[index] - begin};
}

Entry::Entry(const StoredKind& stored, RecordPtr record)
    : record_(std::move(record)), object_(stored.Share(record_, record_->modified)) {}

void Entry::Learn(Attributes attributes) const {
  std::call_once(learning_, [&] {
    attributes_ = std::move(attributes);
    known_ = true;
  });
}

absl::StatusOr<Object> Entry::Unpack(const StoredKind& stored) const {
  return Guarded(LogThrown{stored.logger()}, [&] {
    absl::StatusOr<Object> unpacked = stored.Unpack(*record_, record_->modified);
    if (unpacked.ok() && !known_) Learn(Attributes(*unpacked, stored.strategy().fields));
    return unpacked;
  });
}

absl::Status Entry::Examine(const StoredKind& stored) const {
  return known_ ? absl::OkStatus() : Unpack(stored).status();
}

Transition::Transition(Revision revision, EntryPtr before, EntryPtr after)
    : revision_(revision), before_(std::move(before)), after_(std::move(after)) {}

const SharedObject& Transition::Departed(const StoredKind& stored) const {
  std::call_once(departing_, [&] { departed_ = stored.Share(before_->record(), revision_); });
  return departed_;
}

}  // namespace keelson::registry
