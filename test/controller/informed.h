// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "controller/faulty_line.h"
#include "controller/rig.h"
#include "keelson/controller/informer.h"
#include "support/test_cluster.h"

namespace keelson::test {

inline std::string DescribeChange(const CacheChange<core::v1::ConfigMap>& change) {
  const char* sign = change.before == nullptr ? "+" : change.after == nullptr ? "-" : "~";
  return sign + NameAndValue(change.object());
}

inline Lines NamesAndValues(absl::StatusOr<SharedList<core::v1::ConfigMap>> maps) {
  Lines lines;
  for (const auto& map : Ok(std::move(maps))) lines.push_back(NameAndValue(*map));
  return lines;
}

// An informer of ValueMaps at the end of a faulty line, and a sound way to write them.
struct Informed {
  explicit Informed(const TestCluster& cluster, InformerOptions options = {.labels = "v"})
      : space(cluster.namespace_name()),
        maps(cluster.client(), space),
        line(std::make_shared<FaultyLine>(cluster.transport())),
        informer(Api<core::v1::ConfigMap>(
                     Client(line, {.max_retries = 0, .logger = LoggerInto(log)}), space),
                 std::move(options)),
        cache(informer.cache()),
        subscription(cache.Subscribe([this](const CacheChange<core::v1::ConfigMap>& change) {
          heard.Note(DescribeChange(change));
        })) {}

  void Start() {
    running.emplace([this](const Context& ctx) { return informer.Run(ctx); });
    REQUIRE_OK(cache.WaitForSync(TestContext()));
  }
  void PutAndWait(const std::string& name, const std::string& value) const {
    REQUIRE_OK(cache.WaitFor(TestContext(), PutValue(maps, name, value)));
  }
  int streams() const { return line->Count("sendInitialEvents=true"); }
  // Of lists, without the samples that show whether a watch can be resumed.
  int pages() const { return line->Count("limit=") - line->Count("limit=1"); }
  int lists() const { return streams() + pages(); }

  Journal log;
  std::string space;
  Api<core::v1::ConfigMap> maps;
  std::shared_ptr<FaultyLine> line;
  Informer<core::v1::ConfigMap> informer;
  Cache<core::v1::ConfigMap> cache;
  Journal heard;
  Subscription subscription;
  std::optional<BackgroundCall> running;
};

}  // namespace keelson::test
