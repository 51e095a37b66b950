# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_lameduck_global_optspecs
    string join \n user= chdir= follow t/grace= signal= g/all dump-signal= pre-stop= delay= drain drain-idle= drain-port= wait-threads= reserve= post-stop= hook-timeout= progress= summary= stop-on= ready= ready-timeout= post-start= r/rewrite= e/remap-exit= p/parent-death-signal= w/warn-on-reap c/single-child s/subreaper format= q/quiet v/verbose h/help V/version
end

function __fish_lameduck_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_lameduck_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_lameduck_using_subcommand
    set -l cmd (__fish_lameduck_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c lameduck -n "__fish_lameduck_needs_command" -l user -d 'Run the service as this user and group, by name or number' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l chdir -d 'Run the service in this directory' -r -f -a "(__fish_complete_directories)"
complete -c lameduck -n "__fish_lameduck_needs_command" -s t -l grace -d 'Time from the request to SIGKILL, or none to never kill [default: 45s, or the platform\'s own deadline under Docker, Kubernetes and systemd]' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l signal -d 'The stop signal; a wrapper also takes it as a request [default: the one received, or TERM]' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l dump-signal -d 'Sent just before the deadline, to get stack traces [default: QUIT for a JVM, else none]' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l pre-stop -d 'Run this first, to take the node out of service; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l delay -d 'Keep serving for this long while the load balancer catches up' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l drain-idle -d 'Drain, but let go of HTTP/1.1 keep-alive connections that have been idle this long' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l drain-port -d 'Drain this port instead of the ones found; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l wait-threads -d 'Wait for the jobs on threads with these names; \'*\' means a JVM\'s pool workers; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l reserve -d 'Cut hooks and drain short to leave the service this long [default: a third of the grace]' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l post-stop -d 'Run this after every end of the service, a crash too; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l hook-timeout -d 'How long each hook may run' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l progress -d 'Repeat the progress line this often when nothing changes; 0 never does' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l summary -d 'Also write the verdict to this file, such as /dev/termination-log' -r -F
complete -c lameduck -n "__fish_lameduck_needs_command" -l stop-on -d 'The signals that request a shutdown, or none to relay them all [default: TERM,INT]' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l ready -d 'The service is ready once this hook passes, or tcp://HOST:PORT accepts' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l ready-timeout -d 'Shut the service down and fail if it is not ready by then' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l post-start -d 'Run this once the service is ready; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -s r -l rewrite -d 'Treat signal FROM as signal TO; 0 drops it; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -s e -l remap-exit -d 'Exit with 0 instead of this code, such as a JVM\'s 143; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -s p -l parent-death-signal -d 'Receive this signal when lameduck\'s own parent dies' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l format -d 'text, or json for one object a line [default: text]' -r -f
complete -c lameduck -n "__fish_lameduck_needs_command" -l follow -d 'If the command exits with 0, stay until what it forked is gone too (always on in start)'
complete -c lameduck -n "__fish_lameduck_needs_command" -s g -l all -d 'Signal every process of the service, not the main one first'
complete -c lameduck -n "__fish_lameduck_needs_command" -l drain -d 'Wait until the service\'s listening TCP ports have no connection'
complete -c lameduck -n "__fish_lameduck_needs_command" -s w -l warn-on-reap -d 'Warn about each orphan that is reaped'
complete -c lameduck -n "__fish_lameduck_needs_command" -s c -l single-child -d 'Signal the main process first; the default'
complete -c lameduck -n "__fish_lameduck_needs_command" -s s -l subreaper -d 'Adopt orphans; always on'
complete -c lameduck -n "__fish_lameduck_needs_command" -s q -l quiet -d 'Report only warnings, errors and kills'
complete -c lameduck -n "__fish_lameduck_needs_command" -s v -l verbose -d 'Add diagnostics; repeat for more'
complete -c lameduck -n "__fish_lameduck_needs_command" -s h -l help -d 'Print help'
complete -c lameduck -n "__fish_lameduck_needs_command" -s V -l version -d 'Print version'
complete -c lameduck -n "__fish_lameduck_needs_command" -f -a "run" -d 'Run a command, and stop it gracefully on SIGTERM (the default)'
complete -c lameduck -n "__fish_lameduck_needs_command" -f -a "stop" -d 'Stop a running service gracefully, instead of kill -9'
complete -c lameduck -n "__fish_lameduck_needs_command" -f -a "start" -d 'Start a service in the background, under a wrapper'
complete -c lameduck -n "__fish_lameduck_needs_command" -f -a "restart" -d 'Stop a service if it runs, then start it'
complete -c lameduck -n "__fish_lameduck_needs_command" -f -a "status" -d 'Show what stop would act on'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l user -d 'Run the service as this user and group, by name or number' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l chdir -d 'Run the service in this directory' -r -f -a "(__fish_complete_directories)"
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s t -l grace -d 'Time from the request to SIGKILL, or none to never kill [default: 45s, or the platform\'s own deadline under Docker, Kubernetes and systemd]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l signal -d 'The stop signal; a wrapper also takes it as a request [default: the one received, or TERM]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l dump-signal -d 'Sent just before the deadline, to get stack traces [default: QUIT for a JVM, else none]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l pre-stop -d 'Run this first, to take the node out of service; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l delay -d 'Keep serving for this long while the load balancer catches up' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l drain-idle -d 'Drain, but let go of HTTP/1.1 keep-alive connections that have been idle this long' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l drain-port -d 'Drain this port instead of the ones found; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l wait-threads -d 'Wait for the jobs on threads with these names; \'*\' means a JVM\'s pool workers; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l reserve -d 'Cut hooks and drain short to leave the service this long [default: a third of the grace]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l post-stop -d 'Run this after every end of the service, a crash too; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l hook-timeout -d 'How long each hook may run' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l progress -d 'Repeat the progress line this often when nothing changes; 0 never does' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l summary -d 'Also write the verdict to this file, such as /dev/termination-log' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l stop-on -d 'The signals that request a shutdown, or none to relay them all [default: TERM,INT]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l ready -d 'The service is ready once this hook passes, or tcp://HOST:PORT accepts' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l ready-timeout -d 'Shut the service down and fail if it is not ready by then' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l post-start -d 'Run this once the service is ready; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s r -l rewrite -d 'Treat signal FROM as signal TO; 0 drops it; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s e -l remap-exit -d 'Exit with 0 instead of this code, such as a JVM\'s 143; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s p -l parent-death-signal -d 'Receive this signal when lameduck\'s own parent dies' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l format -d 'text, or json for one object a line [default: text]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l follow -d 'If the command exits with 0, stay until what it forked is gone too (always on in start)'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s g -l all -d 'Signal every process of the service, not the main one first'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -l drain -d 'Wait until the service\'s listening TCP ports have no connection'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s w -l warn-on-reap -d 'Warn about each orphan that is reaped'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s c -l single-child -d 'Signal the main process first; the default'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s s -l subreaper -d 'Adopt orphans; always on'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s q -l quiet -d 'Report only warnings, errors and kills'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s v -l verbose -d 'Add diagnostics; repeat for more'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c lameduck -n "__fish_lameduck_using_subcommand run" -s V -l version -d 'Print version'
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l pidfile -d 'The file that names the service' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l port -d 'The service is whatever listens on this TCP port' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -s t -l grace -d 'Time from the request to SIGKILL, or none to never kill [default: 45s, or the platform\'s own deadline under Docker, Kubernetes and systemd]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l dump-signal -d 'Sent just before the deadline, to get stack traces [default: QUIT for a JVM, else none]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l pre-stop -d 'Run this first, to take the node out of service; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l delay -d 'Keep serving for this long while the load balancer catches up' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l drain-idle -d 'Drain, but let go of HTTP/1.1 keep-alive connections that have been idle this long' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l drain-port -d 'Drain this port instead of the ones found; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l wait-threads -d 'Wait for the jobs on threads with these names; \'*\' means a JVM\'s pool workers; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l reserve -d 'Cut hooks and drain short to leave the service this long [default: a third of the grace]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l post-stop -d 'Run this after every end of the service, a crash too; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l hook-timeout -d 'How long each hook may run' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l progress -d 'Repeat the progress line this often when nothing changes; 0 never does' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l summary -d 'Also write the verdict to this file, such as /dev/termination-log' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -s s -l signal -d 'The stop signal; a wrapper also takes it as a request [default: the one received, or TERM]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l format -d 'text, or json for one object a line [default: text]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l only-main -d 'Leave the process\'s descendants alone'
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -s g -l all -d 'Signal every process of the service, not the main one first'
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l drain -d 'Wait until the service\'s listening TCP ports have no connection'
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l no-kill -d 'Fail at the deadline instead of killing'
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -l strict -d 'Exit with 137 if SIGKILL was needed'
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -s q -l quiet -d 'Report only warnings, errors and kills'
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -s v -l verbose -d 'Add diagnostics; repeat for more'
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c lameduck -n "__fish_lameduck_using_subcommand stop" -s V -l version -d 'Print version'
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l pidfile -d 'The file that names the service' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l log -d 'Append the service\'s output and the wrapper\'s reports to this file' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l user -d 'Run the service as this user and group, by name or number' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l chdir -d 'Run the service in this directory' -r -f -a "(__fish_complete_directories)"
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -s t -l grace -d 'Time from the request to SIGKILL, or none to never kill [default: 45s, or the platform\'s own deadline under Docker, Kubernetes and systemd]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l signal -d 'The stop signal; a wrapper also takes it as a request [default: the one received, or TERM]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l dump-signal -d 'Sent just before the deadline, to get stack traces [default: QUIT for a JVM, else none]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l pre-stop -d 'Run this first, to take the node out of service; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l delay -d 'Keep serving for this long while the load balancer catches up' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l drain-idle -d 'Drain, but let go of HTTP/1.1 keep-alive connections that have been idle this long' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l drain-port -d 'Drain this port instead of the ones found; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l wait-threads -d 'Wait for the jobs on threads with these names; \'*\' means a JVM\'s pool workers; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l reserve -d 'Cut hooks and drain short to leave the service this long [default: a third of the grace]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l post-stop -d 'Run this after every end of the service, a crash too; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l hook-timeout -d 'How long each hook may run' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l progress -d 'Repeat the progress line this often when nothing changes; 0 never does' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l summary -d 'Also write the verdict to this file, such as /dev/termination-log' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l stop-on -d 'The signals that request a shutdown, or none to relay them all [default: TERM,INT]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l ready -d 'The service is ready once this hook passes, or tcp://HOST:PORT accepts' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l ready-timeout -d 'Shut the service down and fail if it is not ready by then' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l post-start -d 'Run this once the service is ready; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -s r -l rewrite -d 'Treat signal FROM as signal TO; 0 drops it; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l format -d 'text, or json for one object a line [default: text]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l overlap -d 'Deploy with no gap: the new service starts beside the old one, on the same ports, and takes over once --ready passes'
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l follow -d 'If the command exits with 0, stay until what it forked is gone too (always on in start)'
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -s g -l all -d 'Signal every process of the service, not the main one first'
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -l drain -d 'Wait until the service\'s listening TCP ports have no connection'
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -s q -l quiet -d 'Report only warnings, errors and kills'
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -s v -l verbose -d 'Add diagnostics; repeat for more'
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c lameduck -n "__fish_lameduck_using_subcommand start" -s V -l version -d 'Print version'
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l pidfile -d 'The file that names the service' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l log -d 'Append the service\'s output and the wrapper\'s reports to this file' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l user -d 'Run the service as this user and group, by name or number' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l chdir -d 'Run the service in this directory' -r -f -a "(__fish_complete_directories)"
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -s t -l grace -d 'Time from the request to SIGKILL, or none to never kill [default: 45s, or the platform\'s own deadline under Docker, Kubernetes and systemd]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l signal -d 'The stop signal; a wrapper also takes it as a request [default: the one received, or TERM]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l dump-signal -d 'Sent just before the deadline, to get stack traces [default: QUIT for a JVM, else none]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l pre-stop -d 'Run this first, to take the node out of service; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l delay -d 'Keep serving for this long while the load balancer catches up' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l drain-idle -d 'Drain, but let go of HTTP/1.1 keep-alive connections that have been idle this long' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l drain-port -d 'Drain this port instead of the ones found; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l wait-threads -d 'Wait for the jobs on threads with these names; \'*\' means a JVM\'s pool workers; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l reserve -d 'Cut hooks and drain short to leave the service this long [default: a third of the grace]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l post-stop -d 'Run this after every end of the service, a crash too; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l hook-timeout -d 'How long each hook may run' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l progress -d 'Repeat the progress line this often when nothing changes; 0 never does' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l summary -d 'Also write the verdict to this file, such as /dev/termination-log' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l stop-on -d 'The signals that request a shutdown, or none to relay them all [default: TERM,INT]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l ready -d 'The service is ready once this hook passes, or tcp://HOST:PORT accepts' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l ready-timeout -d 'Shut the service down and fail if it is not ready by then' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l post-start -d 'Run this once the service is ready; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -s r -l rewrite -d 'Treat signal FROM as signal TO; 0 drops it; repeatable' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l port -d 'If the pid file names nothing that runs, replace what listens on this TCP port' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l format -d 'text, or json for one object a line [default: text]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l overlap -d 'Deploy with no gap: the new service starts beside the old one, on the same ports, and takes over once --ready passes'
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l follow -d 'If the command exits with 0, stay until what it forked is gone too (always on in start)'
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -s g -l all -d 'Signal every process of the service, not the main one first'
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l drain -d 'Wait until the service\'s listening TCP ports have no connection'
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -l strict -d 'Exit with 137 if SIGKILL was needed'
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -s q -l quiet -d 'Report only warnings, errors and kills'
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -s v -l verbose -d 'Add diagnostics; repeat for more'
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c lameduck -n "__fish_lameduck_using_subcommand restart" -s V -l version -d 'Print version'
complete -c lameduck -n "__fish_lameduck_using_subcommand status" -l pidfile -d 'The file that names the service' -r -F
complete -c lameduck -n "__fish_lameduck_using_subcommand status" -l port -d 'The service is whatever listens on this TCP port' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand status" -l format -d 'text, or json for one object a line [default: text]' -r -f
complete -c lameduck -n "__fish_lameduck_using_subcommand status" -l threads -d 'List each thread, busy or idle; a JVM is asked for its stacks'
complete -c lameduck -n "__fish_lameduck_using_subcommand status" -s q -l quiet -d 'Report only warnings, errors and kills'
complete -c lameduck -n "__fish_lameduck_using_subcommand status" -s v -l verbose -d 'Add diagnostics; repeat for more'
complete -c lameduck -n "__fish_lameduck_using_subcommand status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c lameduck -n "__fish_lameduck_using_subcommand status" -s V -l version -d 'Print version'
