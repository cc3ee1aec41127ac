// SPDX-License-Identifier: Apache-2.0
//
// keelson beside GoogleTest, whose namespace is `testing` too.
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/testing/env.h"
#include "keelson/testing/gmock.h"
#include "widget_controller.h"

using namespace keelson;
using core::v1::ConfigMap;
using example::Widget;
using keelson::testing::Env, keelson::testing::HasCause, keelson::testing::HasReason,
    keelson::testing::IsOk;

TEST(Widgets, GetAConfigMap) {
  Env env({.resources = {Resource<Widget>()}});
  env.Start(example::WidgetController(env.client()));
  env.Create<Widget>("metadata: {name: a}");
  ASSERT_THAT(env.Settle(), IsOk());
  const Api<ConfigMap> maps(env.client(), "default");
  EXPECT_THAT(maps.Get(env.context(), "a"), IsOk());
  EXPECT_THAT(maps.Get(env.context(), "b"), HasReason(Reason::kNotFound));
}

TEST(Matchers, TellErrorsApartAndExplain) {
  const Env env;
  const auto refused =
      Api<ConfigMap>(env.client(), "default").Create(env.context(), New<ConfigMap>("A"));
  EXPECT_THAT(refused, HasCause("metadata.name"));
  EXPECT_THAT(refused, ::testing::Not(::testing::AnyOf(IsOk(), HasCause("data"),
                                                       HasReason(Reason::kConflict))));
  ::testing::StringMatchResultListener explanation;
  ::testing::ExplainMatchResult(IsOk(), refused, &explanation);
  EXPECT_THAT(explanation.str(), ::testing::HasSubstr("metadata.name: Invalid value"));
}
