// SPDX-License-Identifier: Apache-2.0
#include "service/variables.h"

namespace keelson {
namespace service {

Variables::Variables(const Environment& initial) {
  for (const auto& [name, value] : initial) Set(name, value);
}

void Variables::Set(const std::string& name, std::string value) {
  const auto [position, added] = positions_.try_emplace(name, ordered_.size());
  if (added) ordered_.push_back({name, ""});
  ordered_[position->second].value = std::move(value);
}

const std::string* Variables::Find(const std::string& name) const {
  const auto position = positions_.find(name);
  return position == positions_.end() ? nullptr : &ordered_[position->second].value;
}

absl::Status EnvironmentTooLarge() {
  return absl::ResourceExhaustedError("the values come to more than 8 MiB");
}

absl::StatusOr<std::string> Expand(std::string_view text, const Variables& variables,
                                   const Variables& fallback) {
  const std::size_t closed_before = text.rfind(')') + 1;  // 0 when nothing is closed.
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("$(") && at < closed_before) {
      const std::string_view reference = rest.substr(0, rest.find(')') + 1);
      const std::string name(reference.substr(2, reference.size() - 3));
      const std::string* value = variables.Find(name);
      if (value == nullptr) value = fallback.Find(name);
      out += value != nullptr ? std::string_view(*value) : reference;
      at += reference.size();
    } else {
      out += rest.front();
      at += rest.starts_with("$$") ? 2 : 1;
    }
    if (out.size() > kMaxEnvironmentBytes) return EnvironmentTooLarge();
  }
  return out;
}

}  // namespace service

absl::StatusOr<std::string> ExpandVariables(std::string_view text, const Environment& variables) {
  return service::Expand(text, service::Variables(variables), {});
}

}  // namespace keelson
