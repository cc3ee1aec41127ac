// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/latest.h"

#include <algorithm>
#include <vector>

#include "keelson/api/scheme.h"

namespace keelson::latest {
namespace {

std::vector<GroupVersion> VersionsByPreference() {
  std::vector<GroupVersion> versions;
  for (const Kind& kind : scheme().kinds()) {
    GroupVersion version = kind.gvk.group_version();
    if (std::ranges::find(versions, version) == versions.end()) {
      versions.push_back(std::move(version));
    }
  }
  return versions;
}

}  // namespace

const Scheme& scheme() { return BuiltinScheme(); }

const Codec& codec() {
  static const auto* const kCodec = new Codec(scheme(), {.versions = VersionsByPreference()});
  return *kCodec;
}

const RestMapper& mapper() {
  static const auto* const kMapper = new RestMapper(scheme());
  return *kMapper;
}

const Versioner& versioner() {
  static const auto* const kVersioner = new Versioner;
  return *kVersioner;
}

}  // namespace keelson::latest
