// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/testing/env.h"
#include "support/check.h"
#include "widget.pb.h"

namespace keelson::test {
namespace {

using example::Widget;

void WatchNamespaces(Manager& manager, const Controller<Widget>::Reconciler& reconcile,
                     const ExternalTrigger& trigger) {
  using core::v1::Namespace;
  const auto spec_or_labels = [](const Widget& before, const Widget& after) {
    return GenerationChanged(before, after) || LabelsChanged(before, after);
  };
  const Cache<Widget> widgets = manager.GetCache<Widget>();
  const auto its_widgets = [widgets](const Namespace& changed) {
    std::vector<ObjectKey> keys;
    for (const auto& widget :
         widgets.List(changed.metadata().name()).value_or(SharedList<Widget>())) {
      keys.push_back(KeyOf(widget->metadata()));
    }
    return keys;
  };
  manager.Add(Controller<Widget>("widgets", {}, reconcile)
                  .When(spec_or_labels)
                  .Watches<Namespace>(its_widgets, LabelsChanged)
                  .TriggeredBy(trigger));
}

TEST_CASE("the page on operators: a namespace's labels reconcile its widgets") {
  std::atomic<int> calls = 0;
  const auto count = [&](const Context&, const Widget&) { return ++calls, Next::OnChange(); };
  const ExternalTrigger trigger;
  testing::Env env({.resources = {Resource<Widget>()}});
  WatchNamespaces(env.manager(), count, trigger);
  env.Create<Widget>("metadata: {name: a}");
  REQUIRE_OK(env.Settle());
  calls = 0;
  env.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {a: b}}}");
  REQUIRE_OK(env.Settle());
  CHECK(calls == 0);
  env.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {a: b}}}");
  REQUIRE_OK(env.Settle());
  CHECK(calls == 1);
}

}  // namespace
}  // namespace keelson::test
