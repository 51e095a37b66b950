#![no_main]

lameduck::entry_point!(lameduck::main);
