// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/field_converter.h"

#include <set>
#include <span>

#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "runtime/conversion/conversion_plan.h"
#include "runtime/types/field_values.h"

namespace keelson {

// One conversion. To tell what is lost, it notes what it reads, and then walks the source for the
// rest: whether a field has a place can depend on a rename several levels above it.
class FieldConverter::Run {
 public:
  using Message = google::protobuf::Message;
  using FieldPlan = runtime::FieldPlan;
  using Plan = runtime::ConversionPlan;

  Run(const Plans& plans, std::vector<std::string>* lost) : plans_(plans), lost_(lost) {}

  void Convert(const Message& from, Message& to, const FieldPath& path) {
    const auto found = plans_.by_types.find({from.GetDescriptor(), to.GetDescriptor()});
    if (found != plans_.by_types.end()) return Follow(found->second, from, to, path);
    mistake_.Update(InternalError(
        Cat("no conversion was added from ", from.GetTypeName(), " to ", to.GetTypeName())));
  }

  // `kind` and `name` are for the error.
  absl::Status Finish(const Message& from, const GroupKind& kind, std::string_view name) {
    if (!mistake_.ok()) return mistake_;
    if (!errors_.empty()) return InvalidError(kind, name, errors_);
    if (lost_ != nullptr) ReportUnread(from, {});
    return absl::OkStatus();
  }

  FieldErrors& errors() { return errors_; }
  void Lose(const FieldPath& path) {
    if (lost_ != nullptr) lost_->push_back(path.ToString());
  }

 private:
  void Follow(const Plan& plan, const Message& from, Message& to, const FieldPath& path) {
    if (lost_ != nullptr) {
      entered_.insert(&from);
      for (const runtime::FieldChain& chain : plan.handled) Reach(from, chain);
    }
    for (const Plan::Step& step : plan.steps) Take(step, from, to, path);
    for (const Builder::Hook& hook : plan.hooks) hook(from, to, Site(*this, path));
  }

  // The message that holds the chain's last field, which now counts as read. Null if it is absent.
  const Message* Reach(const Message& from, const runtime::FieldChain& chain) {
    const Message* holder = &from;
    for (const FieldPlan* field : std::span(chain).first(chain.size() - 1)) {
      if (!field->plain && !runtime::HasContent(*holder, *field)) return nullptr;
      holder = &holder->GetReflection()->GetMessage(*holder, field->descriptor);
      if (lost_ != nullptr) entered_.insert(holder);
    }
    if (lost_ != nullptr) read_.emplace(holder, chain.back());
    return holder;
  }

  // A zero that JSON spells out is a value. And hooks run on a message that is always there.
  static bool IsAlwaysTaken(const Plan::Step& step) {
    const FieldPlan& source = *step.from.back();
    if (!source.plain) return false;
    return source.message == nullptr ? source.json == runtime::FieldRules::ALWAYS
                                     : step.inner != nullptr;
  }

  void Take(const Plan::Step& step, const Message& from, Message& to, const FieldPath& parent) {
    const FieldPlan& source = *step.from.back();
    const Message* holder = Reach(from, step.from);
    if (holder == nullptr || !(IsAlwaysTaken(step) || runtime::HasContent(*holder, source))) return;
    Message* receiver = &to;
    for (const FieldPlan* field : std::span(step.to).first(step.to.size() - 1)) {
      receiver = receiver->GetReflection()->MutableMessage(receiver, field->descriptor);
    }
    const runtime::FieldDescriptor* target = step.to.back()->descriptor;
    if (source.message == nullptr && source.descriptor->enum_type() == target->enum_type()) {
      return runtime::CopyScalars(*holder, source.descriptor, *receiver, target);
    }
    FieldPath path = parent;
    for (const FieldPlan* field : step.from) path = runtime::PathOfField(path, *field);
    if (source.message == nullptr) {
      TakeEnums(*holder, source.descriptor, *receiver, target, path);
      return;
    }
    if (target->is_map()) return TakeEntries(step, *holder, *receiver, path);
    const google::protobuf::Reflection& out = *receiver->GetReflection();
    runtime::VisitMessages(*holder, source, path, [&](const Message& item, const FieldPath& at) {
      TakeMessage(step, item,
                  target->is_repeated() ? *out.AddMessage(receiver, target)
                                        : *out.MutableMessage(receiver, target),
                  at);
    });
  }

  // Between two enum types, by the values' names. Returns whether the target has all of those.
  bool TakeEnums(const Message& from, const runtime::FieldDescriptor* source, Message& to,
                 const runtime::FieldDescriptor* target, const FieldPath& path) {
    const google::protobuf::Reflection& in = *from.GetReflection();
    const bool list = source->is_repeated();
    bool whole = true;
    for (int i = 0; i < (list ? in.FieldSize(from, source) : 1); ++i) {
      const auto* value = target->enum_type()->FindValueByName(
          (list ? in.GetRepeatedEnum(from, source, i) : in.GetEnum(from, source))->name());
      if (value == nullptr) {
        Lose(list ? path / i : path);
        whole = false;
      } else if (list) {
        to.GetReflection()->AddEnum(&to, target, value);
      } else {
        to.GetReflection()->SetEnum(&to, target, value);
      }
    }
    return whole;
  }

  void TakeEntries(const Plan::Step& step, const Message& from, Message& to,
                   const FieldPath& path) {
    const FieldPlan& source = *step.from.back();
    const FieldPlan& target = *step.to.back();
    const runtime::FieldDescriptor* value = source.map_value().descriptor;
    const runtime::FieldDescriptor* new_value = target.map_value().descriptor;
    for (int i = 0; i < from.GetReflection()->FieldSize(from, source.descriptor); ++i) {
      const Message& entry = from.GetReflection()->GetRepeatedMessage(from, source.descriptor, i);
      Message& added = *to.GetReflection()->AddMessage(&to, target.descriptor);
      const std::string key = runtime::KeyOfEntry(entry);
      added.GetReflection()->SetString(&added, added.GetDescriptor()->map_key(), key);
      if (value->enum_type() != new_value->enum_type()) {
        if (!TakeEnums(entry, value, added, new_value, path.Key(key))) {
          to.GetReflection()->RemoveLast(&to, target.descriptor);
        }
      } else if (value->message_type() == nullptr) {
        runtime::CopyScalars(entry, value, added, new_value);
      } else {
        TakeMessage(step, entry.GetReflection()->GetMessage(entry, value),
                    *added.GetReflection()->MutableMessage(&added, new_value), path.Key(key));
      }
    }
  }

  void TakeMessage(const Plan::Step& step, const Message& from, Message& to,
                   const FieldPath& path) {
    step.inner == nullptr ? to.MergeFrom(from) : Follow(*step.inner, from, to, path);
  }

  void ReportUnread(const Message& message, const FieldPath& parent) {
    for (const FieldPlan& field : runtime::PlanOf(*message.GetDescriptor()).fields) {
      if (!runtime::HasContent(message, field)) continue;
      const FieldPath path = runtime::PathOfField(parent, field);
      bool accounted = read_.contains({&message, &field});
      // An inline field has no path of its own to report.
      const bool unread_inline = !accounted && field.json == runtime::FieldRules::INLINE;
      if (field.element().message != nullptr) {
        runtime::VisitMessages(message, field, path, [&](const Message& item, const FieldPath& at) {
          if (!unread_inline && !entered_.contains(&item)) return;
          accounted = true;
          ReportUnread(item, at);
        });
      }
      if (!accounted) Lose(path);
    }
  }

  const Plans& plans_;
  std::vector<std::string>* lost_;
  FieldErrors errors_;
  absl::Status mistake_;
  // Kept only for `lost_`: the messages taken field by field, and the fields taken.
  std::set<const Message*> entered_;
  std::set<std::pair<const Message*, const FieldPlan*>> read_;
};

absl::Status FieldConverter::operator()(const google::protobuf::Message& from,
                                        google::protobuf::Message& to,
                                        std::vector<std::string>* lost) const {
  Run run(*plans_, lost);
  run.Convert(from, to, {});
  const runtime::MessagePlan& type = runtime::PlanOf(*to.GetDescriptor());
  const GroupKind kind{
      type.gvk.group, type.gvk.kind.empty() ? std::string(type.descriptor->name()) : type.gvk.kind};
  // Either side may be the one whose metadata is an ObjectMeta.
  std::string_view name;
  for (const google::protobuf::Message* side : {&std::as_const(to), &from}) {
    const runtime::FieldDescriptor* metadata = runtime::PlanOf(*side->GetDescriptor()).metadata;
    if (metadata == nullptr) continue;
    name =
        static_cast<const ObjectMeta&>(side->GetReflection()->GetMessage(*side, metadata)).name();
  }
  return run.Finish(from, kind, name);
}

absl::Status FieldConverter::operator()(const Object& from, Object& to,
                                        std::vector<std::string>* lost) const {
  if (from.message() == nullptr || to.message() == nullptr) {
    return InternalError("a FieldConverter converts only objects that hold messages");
  }
  return (*this)(*from.message(), *to.mutable_message(), lost);
}

FieldErrors& FieldConverter::Site::errors() const { return run_.errors(); }

void FieldConverter::Site::Lose(const FieldPath& field) const { run_.Lose(field); }

void FieldConverter::Site::Convert(const google::protobuf::Message& from,
                                   google::protobuf::Message& to, const FieldPath& field) const {
  run_.Convert(from, to, field);
}

}  // namespace keelson
