#pragma once

namespace spotsim::spark {

struct Driver;

// Part is one part of a driver. If it is assigned from another driver's, it takes over that one's
// state and stays with its own driver.
class Part {
 public:
  explicit Part(Driver& driver) : driver_(driver) {}
  Part(const Part&) = delete;
  // NOLINTNEXTLINE(cert-oop54-cpp,bugprone-unhandled-self-assignment): it has no state to copy.
  Part& operator=(const Part& /*other*/) { return *this; }

 protected:
  Driver& driver_;
};

}  // namespace spotsim::spark
