<?php
// Holds a request until the test releases it. See support/held.py.
chdir($_SERVER['TEST_DIRECTORY']);
touch('holding');
while (!file_exists('release')) {
    usleep(10000);
}
echo "done\n";
