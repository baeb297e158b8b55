// SystemC's library refers to sc_main from its own main. A program with another main never calls
// this one, and a program with its own sc_main replaces it.
extern "C" [[gnu::weak, gnu::visibility("default")]] int sc_main(int /*argc*/, char** /*argv*/) {
  return 1;
}
