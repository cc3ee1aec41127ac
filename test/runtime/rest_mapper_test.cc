// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/rest_mapper.h"

#include "keelson/meta/errors.h"
#include "runtime/widgets.h"

namespace keelson::test {
namespace {

RestMapper SampleMapper() {
  return RestMapper(
      {KindOf<Widget>(),
       KindOf<OldWidget>(),
       {.gvk = {"other.io", "v1", "Widget"}, .plural = "widgets"},
       {.gvk = {"other.io", "v1", "Mouse"}, .plural = "mice", .short_names = {"oldwidgets"}},
       KindOf<meta::v1::Status>()});
}

TEST_CASE("the first requested version that has a kind gives its name and scope") {
  const RestMapper mapper = SampleMapper();
  const GroupKind widget{"example.com", "Widget"};
  CHECK(Ok(mapper.ForKind(widget)).plural == "widgets");
  const Kind old = Ok(mapper.ForKind(widget, {"v9", "v1beta1", "v1"}));
  CHECK(old.plural == "oldwidgets");
  CHECK_FALSE(old.namespaced);
  CHECK(IsNotFound(mapper.ForKind(widget, {"v9"}).status()));
  CHECK(IsNotFound(mapper.ForKind({"", "Status"}).status()));
}

TEST_CASE("a resource is found by any of its names, and never by a guess") {
  const RestMapper mapper = SampleMapper();
  for (const char* name : {"wd", "Widget.example.com", "WIDGETS.v1.example.com"}) {
    CHECK(Ok(mapper.Resolve(name)).gvk == KindOf<Widget>().gvk);
  }
  CHECK(Ok(mapper.Resolve("mice")).gvk.kind == "Mouse");
  CHECK(Ok(mapper.Resolve("oldwidgets")).gvk.version == "v1beta1");
  CHECK(Ok(mapper.ForResource({"example.com", "v1beta1", "widget"})).plural == "oldwidgets");
  for (const char* name : {"mouses", "", "widgets.", "widgets.v1beta1.example.com"}) {
    CHECK(IsNotFound(mapper.Resolve(name).status()));
  }
  CHECK(mapper.InCategory("all").size() == 1);
}

TEST_CASE("a name in two groups is reported as ambiguous") {
  CHECK(SampleMapper().Matches("widgets").size() == 2);
  CHECK(
      MessageOf(SampleMapper().Resolve("widgets")) ==
      R"(error: "widgets" is ambiguous: it could mean widgets.v1.example.com or widgets.v1.other.io)");
}

}  // namespace
}  // namespace keelson::test
