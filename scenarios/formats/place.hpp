#pragma once

#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "scenarios/formats/diagnostics.hpp"

namespace spotsim {

// Origin says where a value came from: "job.json:12", "--set", or the log that it was estimated
// from. A default and a generated value have no source.
struct Origin {
  bool is_in(const std::string& file) const {
    return source == file || source.starts_with(file + ":");
  }

  std::string source;
  bool is_estimate = false;
};
// The origins of one layer are keyed by dotted path.
using Origins = std::map<std::string, Origin>;

// KeyError is an error in the value of one key.
struct KeyError : InputError {
  KeyError(const InputError& error, std::string key, Origin from)
      : InputError(error), path(std::move(key)), origin(std::move(from)) {}

  std::string path;
  Origin origin;
};

// Reading holds what all values of one merged document share.
struct Reading {
  // Errors begin with these: the file, and then the job or the policy, if any.
  std::string source;
  std::string scope;
  Warnings* warnings = nullptr;
  std::unordered_set<std::string>* used = nullptr;  // This collects the paths that had an effect.
  std::vector<std::shared_ptr<const Origins>> layers;  // The lowest layer comes first.

  std::string where() const { return source + scope; }
};

// Place is one key of a document, stated or not: where its value came from, and how to complain of
// it.
class Place {
 public:
  Place() = default;
  explicit Place(Reading reading) : reading_(std::make_shared<Reading>(std::move(reading))) {}

  explicit operator bool() const { return stated_; }
  const std::string& path() const { return path_; }

  Origin origin() const {
    if (!stated_) return {};
    for (const auto& layer : std::views::reverse(reading_->layers)) {
      if (const auto found = layer->find(path_); found != layer->end()) return found->second;
    }
    return {};
  }

  Place below(const std::string& key, bool stated = false, std::string_view help = "") const {
    Place place;
    place.reading_ = reading_;
    place.path_ = path_.empty() ? key : path_ + "." + key;
    place.help_ = help;
    place.stated_ = stated;
    return place;
  }

  void mark_used() const {
    if (stated_ && reading_->used != nullptr) reading_->used->insert(path_);
  }

  void warn(const std::string& remark) const {
    mark_used();
    if (reading_->warnings != nullptr)
      reading_->warnings->add(fmt::format("{}: {}", path_, remark));
  }

  [[noreturn]] void fail(const std::string& problem) const {
    const std::string source = origin().source;
    throw KeyError(InputError((source.empty() ? reading_->source : source) + reading_->scope,
                              "{}: {}", printable(path_), problem),
                   path_, origin());
  }

  [[noreturn]] void fail_as_missing() const { fail("is missing. {}", help_); }

  template <class First, class... Rest>
  void warn(fmt::format_string<const First&, const Rest&...> remark, const First& first,
            const Rest&... rest) const {
    warn(fmt::format(remark, first, rest...));
  }
  template <class First, class... Rest>
  [[noreturn]] void fail(fmt::format_string<const First&, const Rest&...> problem,
                         const First& first, const Rest&... rest) const {
    fail(fmt::format(problem, first, rest...));
  }

 protected:
  const Reading& reading() const { return *reading_; }

 private:
  std::shared_ptr<const Reading> reading_;
  std::string path_;
  std::string_view help_;
  bool stated_ = false;
};

// Value is a typed value with its place. It is stated, or has a default, or is not known.
template <class T>
class Value : public Place {
 public:
  Value() = default;
  Value(Place place, std::optional<T> value) : Place(std::move(place)), value_(std::move(value)) {}

  bool is_known() const { return value_.has_value(); }
  // Throws InputError if it is not known. A stated value that is never asked for draws a warning.
  const T& operator*() const {
    if (!value_) fail_as_missing();
    mark_used();
    return *value_;
  }
  T value_or(const T& other) const { return value_ ? **this : other; }
  // Use this for a default that depends on other keys.
  T stated_or(const T& other) const { return *this ? **this : other; }

 private:
  std::optional<T> value_;
};

}  // namespace spotsim
