# Restarts a service on one host at a time, and goes no further than the first host on which it
# does not come up. local-nodes.yml shows the variables.
- name: Restart the service without losing a request
  hosts: app
  serial: 1
  max_fail_percentage: 0
  gather_facts: false
  vars:
    lameduck_options:
      - --pidfile={{ service_pidfile }}
      - --log={{ service_log }}
      - --grace={{ service_grace | default('60s') }}
      - --pre-stop={{ service_take_out }}
      - "{{ service_drain | default('--drain') }}"
      - --ready={{ service_ready }}
      - --post-start={{ service_put_back }}
  tasks:
    # Tasks that put the new release in place go here.

    - name: Take the node out, drain it, restart it and put it back
      ansible.builtin.command:
        argv: "{{ ['lameduck', 'restart'] + lameduck_options + ['--'] + service_command }}"
        chdir: "{{ service_directory }}"
      environment: "{{ service_environment | default({}) }}"
      register: restart
      changed_when: true

    - name: Show how the stop went
      ansible.builtin.debug:
        var: restart.stderr_lines
