// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <utility>

namespace keelson {

// The core group is the empty string.
struct GroupVersion {
  std::string group;
  std::string version;

  // Splits an `apiVersion`: "v1" or "apps/v1".
  static GroupVersion Parse(std::string_view api_version);
  std::string ToString() const;
  auto operator<=>(const GroupVersion&) const = default;
};

struct GroupKind {
  std::string group;
  std::string kind;

  std::string ToString() const;  // "Pod", "Deployment.apps".
  auto operator<=>(const GroupKind&) const = default;
};

struct GroupResource {
  std::string group;
  std::string resource;

  std::string ToString() const;  // "pods", "deployments.apps".
  auto operator<=>(const GroupResource&) const = default;
};

struct GroupVersionKind {
  std::string group;
  std::string version;
  std::string kind;

  static GroupVersionKind From(std::string_view api_version, std::string_view kind);
  GroupVersion group_version() const { return {group, version}; }
  GroupKind group_kind() const { return {group, kind}; }
  std::string api_version() const { return group_version().ToString(); }
  std::string ToString() const;  // "apps/v1, Kind=Deployment".
  auto operator<=>(const GroupVersionKind&) const = default;
};

struct GroupVersionResource {
  std::string group;
  std::string version;
  std::string resource;

  GroupVersion group_version() const { return {group, version}; }
  GroupResource group_resource() const { return {group, resource}; }
  std::string ToString() const;  // "apps/v1, Resource=deployments".
  auto operator<=>(const GroupVersionResource&) const = default;
};

// Names one object among those of its kind.
struct ObjectKey {
  std::string namespace_;  // Empty for a cluster-scoped object.
  std::string name;

  std::string ToString() const;  // "default/web", or the bare name.
  auto operator<=>(const ObjectKey&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const ObjectKey& key) {
    return Hash::combine(std::move(hash), key.namespace_, key.name);
  }
};

// Kubernetes' order of preference among versions: v2, v1, v2beta1, v1beta2, v1alpha1, then any
// other names in byte order.
bool IsPreferredVersion(std::string_view version, std::string_view over);

}  // namespace keelson
