# Joins the page's HTML, CSS and JavaScript into one string of the library. An edit to any of them configures again.
function(shapewright_embed_page target)
  set(folder ${PROJECT_SOURCE_DIR}/src/report/page)
  # Each script may use what those before it define.
  set(scripts dom.js formula.js verdict.js memory.js explanation.js sizes.js modules.js tensors.js main.js)

  file(READ ${folder}/page.html html)
  file(READ ${folder}/page.css style)
  set(script "")
  foreach(name ${scripts})
    file(READ ${folder}/${name} text)
    string(APPEND script "${text}\n")
  endforeach()
  foreach(name page.html page.css ${scripts})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
  endforeach()

  string(CONFIGURE "${html}" page @ONLY)
  configure_file(${folder}/page_template.cpp.in generated/page_template.cpp @ONLY)
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated/page_template.cpp)
endfunction()

shapewright_embed_page(shapewright_library)
