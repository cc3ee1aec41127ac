// SPDX-License-Identifier: Apache-2.0
#include "keelson/cel/program.h"

#include "cel/expressions.h"
#include "cel/sample.h"
#include "keelson/cel/authorizer.h"
#include "keelson/meta/v1/types.pb.h"
#include "support/check.h"

namespace keelson::test {
namespace {

using cel::Budget;
using cel::Datum;
using cel::Program;

absl::StatusOr<Program> CompileForSample(std::string_view expression) {
  return Program::Compile(expression, CelSample::Get().declarations);
}

absl::StatusOr<Value> RunOnSample(std::string_view expression, Budget budget = {}) {
  const Program program = Ok(CompileForSample(expression));
  const absl::StatusOr<Datum> result = CelSample::Get().Run(program, budget);
  return result.ok() ? result->ToValue() : result.status();
}

std::string Times(std::size_t count, const std::string& text) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

TEST_CASE("expressions give what they give in Kubernetes") {
  for (const std::string_view expression : kTrueExpressions) {
    INFO(expression);
    CHECK(Ok(RunOnSample(expression)) == true);
  }
}

TEST_CASE("an expression that fails says why") {
  for (const auto& [expression, words] : kFailingExpressions) {
    INFO(expression);
    const absl::Status failure = RunOnSample(expression).status();
    CHECK(absl::IsInvalidArgument(failure));
    CHECK_THAT(MessageOf(failure), test::Contains(std::string(words)));
  }
}

TEST_CASE("an expression that is malformed or mistyped is refused, with its place") {
  for (const auto& [expression, words] : kRefusedExpressions) {
    INFO(expression);
    CHECK_THAT(MessageOf(CompileForSample(expression)), test::Contains(std::string(words)));
  }
  CHECK_THAT(MessageOf(CompileForSample("'é' + 1")),
             Catch::Matchers::EndsWith("\n | 'é' + 1\n | ....^"));
}

TEST_CASE("cel.bind names a value, where the syntax has it") {
  constexpr std::string_view kExpression =
      "cel.bind(a, [1, 2], cel.bind(b, 1 / 0, a.map(x, x + a[1])))";
  CHECK_THAT(MessageOf(Program::Compile(kExpression)), test::Contains("undeclared reference"));

  Budget budget;
  const Program program = Ok(Program::Compile(kExpression, {}, budget, {.bind = true}));
  CHECK(Ok(Ok(program.Evaluate({}, {}, budget)).ToValue()) == Value(Value::Array{3, 4}));
  CHECK(Ok(Program::Compile("cel.bind(a, true, a)", {}, budget, {.bind = true})).max_cost() == 11);
  CHECK_FALSE(Program::Compile("cel.bind(1, 1, true)", {}, budget, {.bind = true}).ok());
}

TEST_CASE("a program knows its type and its variables") {
  const Program program = Ok(CompileForSample("self.items.map(any, {any.name: any.?count})"));
  CHECK(program.type().ToString() == "list(map(string, optional_type(int)))");
  CHECK(program.Uses("self"));
  CHECK_FALSE(program.Uses("any"));
  CHECK(Ok(CompileForSample("any.i")).type() == cel::Type::Dyn());
}

TEST_CASE("a message's type has its fields, as JSON shows them") {
  const cel::Declarations declared = {
      {"meta", cel::TypeOf(SchemaOf(*meta::v1::ObjectMeta::descriptor()))}};
  const auto type_of = [&](std::string_view expression) {
    return Ok(Program::Compile(expression, declared)).type().ToString();
  };
  CHECK(type_of("meta.labels") == "map(string, string)");
  CHECK(type_of("meta.ownerReferences[0].controller") == "bool");
  CHECK(type_of("meta.creationTimestamp") == "timestamp");
  CHECK_THAT(MessageOf(Program::Compile("meta.label", declared)),
             test::Contains("undefined field"));
}

TEST_CASE("costs are Kubernetes' own, as estimated and as counted") {
  struct Case {
    std::string_view expression;
    std::uint64_t estimated;
    std::int64_t counted;
  };
  for (const auto& [expression, estimated, counted] : std::initializer_list<Case>{
           {"self.i == 7", 2, 3},
           {"has(self.s)", 1, 1},
           {"self.i in [1, 2]", 14, 2},
           {"self.s.contains('a')", 26, 3},
           {"self.long.matches('^[a-z]+$')", 629'148, 4},
           {"self.l.all(x, x > 0)", 43, 18},
           {"self.l.map(x, x)", 117, 42},
           {"self.many.all(x, x == 'a')", 5'242'878, 8},
           {"string(self.i) + 'a'", 1'844'674'407'370'955'267, 4},
       }) {
    INFO(expression);
    const Program program = Ok(CompileForSample(expression));
    Budget budget;
    REQUIRE_OK(CelSample::Get().Run(program, budget));
    CHECK(program.max_cost() == estimated);
    CHECK(Budget::kPerRequest - budget.left == counted);
  }
}

TEST_CASE("an expression beyond a limit of the compiler is refused") {
  const std::pair<std::string, std::string> cases[] = {
      {Times(100'001, " ") + "1", "limit of 100000"},
      {Times(251, "(") + "1" + Times(251, ")"), "recursion limit"},
      {Times(40'000, "["), "recursion limit"},
      {Times(300, "1 + ") + "1", "recursion limit"},
      {"any" + Times(300, ".a"), "recursion limit"},
      {"[1]" + Times(60, ".map(x, {x: x})"), "too complex"},
  };
  for (const auto& [expression, words] : cases) {
    CHECK_THAT(MessageOf(CompileForSample(expression)), test::Contains(words));
  }
  CHECK(Ok(RunOnSample(Times(5000, "true && ") + "true")) == true);
}

TEST_CASE("the patterns of many expressions can share one limit") {
  Budget budget{.steps = 100'000};
  const auto compile = [&] { return Program::Compile("'a'.matches('[a-z]{1000}')", {}, budget); };
  for (int i = 0; i < 3; ++i) CHECK_OK(compile());
  CHECK_THAT(MessageOf(compile()), test::Contains("too many steps"));
}

TEST_CASE("a costly evaluation stops, whatever it would do with an error") {
  const std::string ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
  const std::string loops = Times(7, ten + ".all(x, ") + "true" + Times(7, ")") + " || true";
  CHECK_THAT(MessageOf(RunOnSample(loops)), test::Contains("actual cost limit exceeded"));
  CHECK_THAT(MessageOf(RunOnSample(loops, {.left = 100})), test::Contains("out of cost budget"));

  Budget budget;
  const Context ended = Context().WithTimeout(absl::ZeroDuration());
  CHECK(absl::IsDeadlineExceeded(
      CelSample::Get().Run(Ok(CompileForSample(loops)), budget, ended).status()));
}

TEST_CASE("an evaluation that is cheap by Kubernetes' count still has its limits") {
  const std::string twice_over = "[[1]]" + Times(60, ".map(x, dyn([x, x]))");
  CHECK_THAT(MessageOf(RunOnSample(twice_over + ".all(x, x == x)", {.steps = 100'000})),
             test::Contains("too many steps"));
  const std::string letters = "'" + Times(1000, "a") + "'.split('')";
  CHECK_THAT(MessageOf(RunOnSample("[" + letters + "].all(l, l.all(x, l.indexOf(x) == 0))",
                                   {.steps = 100'000})),
             test::Contains("too many steps"));
  CHECK_THAT(MessageOf(RunOnSample(twice_over)), test::Contains("over 64 MiB"));
  CHECK_THAT(MessageOf(RunOnSample("[any.s]" + Times(60, ".map(x, x + x)"))),
             test::Contains("over 256 MiB"));
  CHECK_THAT(MessageOf(RunOnSample("[any.i]" + Times(20, ".map(x, dyn(" + Times(30, "[") + "x" +
                                                             Times(30, "]") + "))"))),
             test::Contains("nested too deeply"));
}

TEST_CASE("a lazy object makes only the fields that are read") {
  std::vector<std::string> read;
  const Datum lazy = Datum::Lazy([&](std::string_view field) {
    read.emplace_back(field);
    return field == "bad" ? Datum::Error("broken") : Datum::Int(1);
  });
  const cel::Declarations declared = {{"v", cel::Type::Dyn()}};
  Budget budget;
  const Program good = Ok(Program::Compile("v.a == 1 || v.bad", declared));
  CHECK(Ok(good.Evaluate({}, {{"v", lazy}}, budget)).as_bool());
  CHECK(read == std::vector<std::string>{"a"});
  CHECK(MessageOf(Ok(Program::Compile("v.bad", declared)).Evaluate({}, {{"v", lazy}}, budget)) ==
        "error: broken");
  CHECK_THAT(MessageOf(good.Evaluate({}, {}, budget)), test::Contains("no such attribute"));
}

TEST_CASE("an expression asks the authorizer, at most twice") {
  std::vector<cel::AccessQuestion> asked;
  const Datum authorizer =
      cel::AuthorizerDatum({.name = "ann"}, [&](const cel::AccessQuestion& question) {
        asked.push_back(question);
        return cel::AccessAnswer{.allowed = question.verb == "get", .reason = "by rule"};
      });
  const auto run = [&](const std::string& expression) -> absl::StatusOr<bool> {
    Budget budget;
    const Program program =
        Ok(Program::Compile(expression, {{"authorizer", cel::AuthorizerType()}}));
    const auto result = program.Evaluate({}, {{"authorizer", authorizer}}, budget);
    return result.ok() ? absl::StatusOr<bool>(result->as_bool()) : result.status();
  };

  CHECK(Ok(run(
      "authorizer.group('apps').resource('deployments').namespace('a').check('get').allowed() && "
      "authorizer.serviceAccount('b', 'c').path('/x').check('put').reason() == 'by rule'")));
  REQUIRE(asked.size() == 2);
  CHECK(asked[0].user.name + asked[0].group + asked[0].resource + asked[0].namespace_ ==
        "annappsdeploymentsa");
  CHECK(asked[1].user.name + asked[1].path == "system:serviceaccount:b:c/x");
  CHECK(absl::IsResourceExhausted(
      run("[1, 2, 3].all(x, authorizer.path('/').check('get').allowed())").status()));
  CHECK(asked.size() == 4);
}

}  // namespace
}  // namespace keelson::test
