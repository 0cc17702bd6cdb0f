qog_test(frames SOURCES test_frames.c LIBRARIES qog_test_support qog_proto qog_base)
