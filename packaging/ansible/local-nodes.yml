# The three nodes of examples/rolling as an inventory. It reads the same ROLLING_ variables.
app:
  hosts:
    node1:
      port: "{{ rolling_ports[1] }}"
    node2:
      port: "{{ rolling_ports[2] }}"
    node3:
      port: "{{ rolling_ports[3] }}"
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    rolling_ports: "{{ (lookup('env', 'ROLLING_PORTS') or '8080 8081 8082 8083').split() }}"
    rolling_dir: "{{ lookup('env', 'ROLLING_DIR') or service_directory ~ '/target' }}"

    service_directory: "{{ inventory_dir }}/../../examples/rolling"
    service_command: [node, server.js]
    service_environment:
      SERVER_PORT: "{{ port }}"
    service_pidfile: "{{ rolling_dir }}/{{ inventory_hostname }}.pid"
    service_log: "{{ rolling_dir }}/{{ inventory_hostname }}.log"
    service_ready: http://127.0.0.1:{{ port }}/health
    service_take_out: ./set-state {{ inventory_hostname }} maint
    service_put_back: ./set-state {{ inventory_hostname }} ready
