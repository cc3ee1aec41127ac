// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/scheme.h"

#include <stdexcept>

#include "keelson/meta/errors.h"
#include "runtime/widgets.h"

namespace keelson::test {
namespace {

TEST_CASE("a kind and its schema come from the options in its .proto file") {
  const Kind& kind = KindOf<Widget>();
  CHECK(kind.gvr() == GroupVersionResource{"example.com", "v1", "widgets"});
  CHECK(kind.singular == "widget");
  CHECK(kind.list_kind == "WidgetList");
  CHECK(kind.schema->properties.contains("apiVersion"));

  const auto& spec = kind.schema->properties.at("spec").schema->properties;
  CHECK(spec.at("size").required);
  CHECK(spec.at("size").default_value == Value(3));
  CHECK(spec.at("color").one_of == std::vector<std::string>{"Red", "Blue"});
  CHECK(spec.at("limits").schema->additional->format == "quantity");
  const Schema& parts = *spec.at("parts").schema;
  CHECK(parts.list_type == Schema::ListType::kMap);
  CHECK(parts.list_map_keys == std::vector<std::string>{"name"});
  CHECK(parts.items->properties.at("inner").schema == parts.items);
}

TEST_CASE("defaulting hooks run in order, and a builder changes neither its base nor its copy") {
  const Scheme base = WidgetScheme();
  const Scheme::Builder plain(base);
  Scheme::Builder doubling = plain;
  doubling.AddDefaults<Widget>([](Widget& w) { w.mutable_spec()->set_size(w.spec().size() * 2); });
  const auto default_size = [](const Scheme& scheme) {
    Object object = Widget();
    scheme.Default(object);
    return object.As<Widget>().spec().size();
  };
  CHECK(default_size(Ok(doubling.Build())) == 6);
  CHECK(default_size(Ok(plain.Build())) == 3);
  CHECK(default_size(base) == 3);
}

TEST_CASE("versions with no conversion of their own convert through one that has both") {
  Kind next = KindOf<Widget>();
  next.gvk.version = "v2";
  const auto copy = [](const Object& from, Object& to) {
    to.As<Widget>() = from.As<Widget>();
    return absl::OkStatus();
  };
  const Scheme scheme = Ok(Scheme::Builder(WidgetScheme())
                               .Add(next)
                               .AddConversion(KindOf<Widget>().gvk, next.gvk, copy)
                               .Build());
  OldWidget old;
  old.set_width(5);
  const Object converted = Ok(scheme.Convert(old, next.gvk));
  CHECK(Ok(Encode(converted, Format::kJson)) ==
        R"({"kind":"Widget","apiVersion":"example.com/v2","metadata":{},"spec":{"size":5}})");
  CHECK(IsBadRequest(scheme.Convert(converted, KindOf<OldWidget>().gvk).status()));
}

TEST_CASE("a conversion hook that fails or throws fails only its call") {
  const GroupVersionKind& old = KindOf<OldWidget>().gvk;
  CHECK(MessageOf(WidgetScheme().Convert(WidgetOf("spec: {size: -1}"), old)) ==
        "error: negative width");
  const Scheme throwing =
      Ok(Scheme::Builder()
             .AddConversion<Widget, OldWidget>([](const Widget&, OldWidget&) -> absl::Status {
               throw std::runtime_error("oops");
             })
             .Build());
  CHECK(MessageOf(throwing.Convert(Widget(), old)).ends_with("threw an exception: oops"));
}

TEST_CASE("a scheme with a mistake in it is refused, and the mistake named") {
  const auto problem = [](const Scheme::Builder& builder) { return MessageOf(builder.Build()); };
  CHECK(problem(Scheme::Builder().Add<example::Part>())
            .starts_with("error: example.Part is no kind"));
  CHECK(problem(Scheme::Builder().Add<Widget>().Add({.gvk = KindOf<Widget>().gvk}))
            .starts_with("error: two types"));
  CHECK(problem(Scheme::Builder().AddDefaults(GadgetKind().gvk, [](Object&) {
        })).ends_with("was not added"));
  CHECK(problem(Scheme::Builder().Add<Widget>().Add<Widget>()) == "OK");
}

}  // namespace
}  // namespace keelson::test
