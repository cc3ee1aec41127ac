// SPDX-License-Identifier: Apache-2.0
#include "admission/policy/evaluation.h"

#include <map>
#include <optional>

#include "base/strings.h"

namespace keelson::admission {
namespace {

constexpr std::size_t kMaxMessageBytes = 5 << 10;
constexpr std::size_t kMaxAnnotationBytes = 10 << 10;
// Each one that another is waiting for holds a part of the stack.
constexpr int kMaxPendingVariables = 32;

std::string OutOfBudget() {
  return Cat("validation failed due to running out of cost budget, no further validation rules ",
             "will be run: the limit is ", cel::Budget::kPerRequest);
}

class PolicyRun {
 public:
  PolicyRun(const Context& ctx, const CompiledPolicy& policy, Variables inputs)
      : ctx_(ctx), policy_(policy), inputs_(std::move(inputs)) {
    inputs_.Set("variables", cel::Datum::Lazy(std::bind_front(&PolicyRun::ReadVariable, this)));
  }
  PolicyRun(const PolicyRun&) = delete;
  PolicyRun& operator=(const PolicyRun&) = delete;

  PolicyOutcome Run() && {
    if (!MeetsConditions()) return std::move(outcome_);
    Validate();
    Explain();
    if (budget_.left < 0) {
      outcome_.failures.clear();
      Fail(OutOfBudget());
    } else {
      Annotate();
    }
    return std::move(outcome_);
  }

 private:
  bool MeetsConditions() {
    if (policy_.conditions.empty()) return true;
    Variables without_namespace = inputs_;
    without_namespace.Set("namespaceObject", {});
    const absl::StatusOr<bool> met =
        policy_.conditions.Evaluate(ctx_, without_namespace.bindings());
    if (!met.ok()) Fail(std::string(met.status().message()));
    return met.value_or(false);
  }

  void Validate() {
    for (std::size_t i = 0; i < policy_.validations.size() && MayGoOn(); ++i) {
      const CompiledPolicy::Validation& validation = policy_.validations[i];
      const absl::StatusOr<cel::Datum> holds = Evaluate(validation.condition);
      if (!holds.ok()) {
        Fail(std::string(holds.status().message()), i);
      } else if (holds->kind() != cel::Datum::Kind::kBool || !holds->as_bool()) {
        unmet_.emplace(i, outcome_.failures.size());
        outcome_.failures.push_back({validation.message, validation.reason, i});
      }
    }
  }

  // Kubernetes charges for the message of a validation that holds too.
  void Explain() {
    StartTextPhase();
    for (std::size_t i = 0; i < policy_.validations.size() && MayGoOn(); ++i) {
      std::string message = MessageOf(policy_.validations[i]);
      const auto failure = unmet_.find(i);
      if (message.empty() || failure == unmet_.end()) continue;
      outcome_.failures[failure->second].message = std::move(message);
    }
  }

  // What is shown or logged cannot ask the authorizer, even through a variable.
  void StartTextPhase() {
    values_.clear();
    for (const char* name : {"authorizer", "authorizer.requestResource"}) {
      inputs_.Set(name, cel::Datum::Error("no such attribute(s): authorizer"));
    }
  }

  // Empty unless its expression gives one short line.
  std::string MessageOf(const CompiledPolicy::Validation& validation) {
    if (!validation.message_expression) return "";
    std::string text = TextOf(Evaluate(*validation.message_expression).value_or(cel::Datum()));
    if (text.size() > kMaxMessageBytes || text.find('\n') != std::string::npos) text.clear();
    return text;
  }

  void Annotate() {
    StartTextPhase();
    budget_ = {};
    for (const CompiledPolicy::Annotation& annotation : policy_.annotations) {
      const absl::StatusOr<cel::Datum> value = Evaluate(annotation.value);
      if (!MayGoOn()) return Fail(OutOfBudget());
      if (!value.ok()) {
        if (policy_.ignores_failures) continue;
        outcome_.annotation_errors.emplace_back(value.status().message());
      } else if (const std::string text = TextOf(*value); !text.empty()) {
        outcome_.annotations.emplace_back(annotation.key, Abbreviate(text, kMaxAnnotationBytes));
      }
    }
  }

  static std::string TextOf(const cel::Datum& datum) {
    return datum.kind() == cel::Datum::Kind::kString ? Trimmed(datum.as_string()) : "";
  }

  bool MayGoOn() const { return budget_.left >= 0 && !ctx_.done(); }

  void Fail(std::string error, std::size_t index = 0) {
    if (!policy_.ignores_failures) outcome_.failures.push_back({std::move(error), "", index});
  }

  absl::StatusOr<cel::Datum> Evaluate(const PolicyExpression& expression) {
    if (!expression.program.ok()) return expression.program.status();
    absl::StatusOr<cel::Datum> result =
        expression.program->Evaluate(ctx_, inputs_.bindings(), budget_);
    if (result.ok()) return result;
    return absl::InvalidArgumentError(Cat("expression '", Abbreviate(expression.text),
                                          "' resulted in error: ", result.status().message()));
  }

  // Each is evaluated at most once in a phase, when it is first read.
  std::optional<cel::Datum> ReadVariable(std::string_view name) {
    const auto variable = policy_.variables.find(ToAbsl(name));
    if (variable == policy_.variables.end()) return std::nullopt;
    const auto [known, is_first] = values_.try_emplace(variable->first);
    const auto failed = [name](std::string_view why) {
      return cel::Datum::Error(
          Cat("composited variable ", Quote(name), " fails to evaluate: ", why));
    };
    if (!is_first) return known->second ? *known->second : failed("it depends on itself");
    if (pending_ == kMaxPendingVariables) {
      values_.erase(known);
      return failed(Cat("variables nest more than ", kMaxPendingVariables, " deep"));
    }
    ++pending_;
    const absl::StatusOr<cel::Program>& program = variable->second.program;
    const absl::StatusOr<cel::Datum> value =
        program.ok() ? program->Evaluate(ctx_, inputs_.bindings(), budget_) : program.status();
    --pending_;
    return known->second = value.ok() ? *value : failed(ToStd(value.status().message()));
  }

  const Context& ctx_;
  const CompiledPolicy& policy_;
  Variables inputs_;
  cel::Budget budget_;
  // Nothing for one that is being evaluated.
  std::map<std::string_view, std::optional<cel::Datum>> values_;
  int pending_ = 0;
  PolicyOutcome outcome_;
  // The validations that are false, each with its place among the failures.
  std::map<std::size_t, std::size_t> unmet_;
};

}  // namespace

PolicyOutcome EvaluatePolicy(const Context& ctx, const CompiledPolicy& policy, Variables inputs) {
  return PolicyRun(ctx, policy, std::move(inputs)).Run();
}

}  // namespace keelson::admission
