<%-- Holds a request until the test releases it. See support/held.py. --%>
<%
java.io.File directory = new java.io.File(System.getenv("TEST_DIRECTORY"));
new java.io.File(directory, "holding").createNewFile();
while (!new java.io.File(directory, "release").exists()) {
    Thread.sleep(10);
}
%>done
