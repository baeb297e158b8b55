// Linked into a user's program: it notes each object, and at the kernel's first call it writes the
// arguments to a file and ends. Each is its address and its size in 8 bytes each, and then its
// bytes.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct object {
  const char* start;
  uint64_t size;
};

extern const char synapse_file[];
static struct object* objects;
static size_t object_count, room;

void synapse_note(const char* start, uint64_t size) {
  // A call in a loop notes the same variables again and again.
  for (size_t back = 1; back <= object_count && back <= 64; ++back) {
    if (objects[object_count - back].start != start) continue;
    objects[object_count - back] = objects[object_count - 1];
    --object_count;
    break;
  }
  if (object_count == room) objects = realloc(objects, (room = 2 * room + 64) * sizeof *objects);
  if (!objects) abort();
  objects[object_count++] = (struct object){start, size};
}

void synapse_note_text(const char* text) {
  if (text) synapse_note(text, strlen(text) + 1);
}

__attribute__((constructor)) static void note_command_line(int count, char** words) {
  for (int at = 0; at < count; ++at) synapse_note_text(words[at]);
}

static uint64_t bytes_from(const char* place) {
  for (size_t at = object_count; at-- > 0;) {
    const uint64_t offset = (uintptr_t)place - (uintptr_t)objects[at].start;
    if (offset < objects[at].size) return objects[at].size - offset;
  }
  return 0;
}

void synapse_record(int32_t count, const char** places) {
  FILE* file = fopen(synapse_file, "wb");
  if (!file) _exit(1);
  for (int at = 0; at < count; ++at) {
    const uint64_t head[] = {(uintptr_t)places[at], bytes_from(places[at])};
    fwrite(head, sizeof head, 1, file);
    fwrite(places[at], 1, head[1], file);
  }
  _exit(fclose(file) != 0);
}
