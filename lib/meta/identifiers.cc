// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/identifiers.h"

#include <charconv>
#include <cstdint>
#include <optional>
#include <tuple>

#include "absl/strings/ascii.h"
#include "base/strings.h"

namespace keelson {
namespace {

std::string InGroup(const std::string& name, const std::string& group) {
  return group.empty() ? name : Cat(name, ".", group);
}

std::optional<std::int64_t> TakeVersionNumber(std::string_view& text) {
  if (text.empty() || !absl::ascii_isdigit(text.front())) return std::nullopt;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

// Stability, major and minor number; the greater is preferred. Nothing for a name of another form.
std::optional<std::tuple<int, std::int64_t, std::int64_t>> VersionRank(std::string_view version) {
  if (!version.starts_with('v')) return std::nullopt;
  version.remove_prefix(1);
  const std::optional<std::int64_t> major = TakeVersionNumber(version);
  if (!major) return std::nullopt;
  if (version.empty()) return std::tuple(2, *major, std::int64_t{0});
  const bool beta = version.starts_with("beta");
  if (!beta && !version.starts_with("alpha")) return std::nullopt;
  version.remove_prefix(beta ? 4 : 5);
  const std::optional<std::int64_t> minor = TakeVersionNumber(version);
  if (!minor || !version.empty()) return std::nullopt;
  return std::tuple(beta ? 1 : 0, *major, *minor);
}

}  // namespace

GroupVersion GroupVersion::Parse(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  if (slash == std::string_view::npos) return {"", std::string(api_version)};
  return {std::string(api_version.substr(0, slash)), std::string(api_version.substr(slash + 1))};
}

std::string GroupVersion::ToString() const {
  return group.empty() ? version : Cat(group, "/", version);
}

std::string GroupKind::ToString() const { return InGroup(kind, group); }
std::string GroupResource::ToString() const { return InGroup(resource, group); }

GroupVersionKind GroupVersionKind::From(std::string_view api_version, std::string_view kind) {
  GroupVersion parsed = GroupVersion::Parse(api_version);
  return {std::move(parsed.group), std::move(parsed.version), std::string(kind)};
}

std::string GroupVersionKind::ToString() const { return Cat(group, "/", version, ", Kind=", kind); }

std::string GroupVersionResource::ToString() const {
  return Cat(group, "/", version, ", Resource=", resource);
}

std::string ObjectKey::ToString() const {
  return namespace_.empty() ? name : Cat(namespace_, "/", name);
}

bool IsPreferredVersion(std::string_view version, std::string_view over) {
  const auto rank = VersionRank(version);
  const auto other = VersionRank(over);
  return rank == other ? version < over : rank > other;
}

}  // namespace keelson
